package sandbox

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// sealedReason tells the user of a sealed home.
const sealedReason = "the disk that holds corral's folders is full or read-only, so until its next start " +
	"the server can change the files in its own home but add none at the top"

// sealHome changes the tree for a launch that can make no points in its private
// home. A tmpfs takes the points, and the home's entries are bound into it. The
// tmpfs ends up read-only, since what was written to it would be lost at the exit.
func (t *tree) sealHome(home string, p points) error {
	entries, err := p.bindEntries(home, ".")
	if err != nil {
		return err
	}
	at := slices.IndexFunc(t.Steps, func(s step) bool { return string(s.Path) == home })
	t.Steps[at] = step{Path: rawPath(home), Memory: true, Own: true}
	t.Steps = slices.Insert(t.Steps, at+1, entries...)
	t.Sealed = rawPath(home)
	return nil
}

// bindEntries returns the steps that show what a folder of the private home holds beside the points.
func (p points) bindEntries(home, folder string) (steps []step, err error) {
	source := filepath.Join(string(p.Home), folder)
	names, err := namesIn(source)
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ELOOP): // neither holds data
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("cannot list %q: %w", source, err)
	}
	for _, base := range names {
		name := filepath.Join(folder, base)
		switch point, listed := p.named(rawPath(name)); {
		case !listed:
			entry := bind(filepath.Join(source, base), filepath.Join(home, name), writable)
			entry.Own = true
			steps = append(steps, entry)
		case point.Kind == wayFolder:
			inner, err := p.bindEntries(home, name)
			if err != nil {
				return nil, err
			}
			steps = append(steps, inner...)
		}
	}
	return steps, nil
}

// seal makes one mount read-only, and none of those in it.
func seal(root int, path rawPath) error {
	mount, err := openExact(root, "."+string(path), unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(mount)
	return unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}
