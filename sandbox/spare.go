package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"corral/sandbox/hint"
)

// spareFolders are where run folders go, in order of choice, when the caller's
// scratch folder takes none. Start lets no policy reach them.
func spareFolders() []string {
	return []string{fmt.Sprintf("/run/user/%d/corral", os.Geteuid()), fmt.Sprint("/tmp/corral-", os.Geteuid())}
}

// newSpareRunDir makes a run folder in the first spare folder that takes one.
func newSpareRunDir() (runDir, error) {
	var errs []error
	for _, folder := range spareFolders() {
		if err := makePrivate(folder); err != nil {
			errs = append(errs, err)
			continue
		}
		dir, err := newRunDir(folder)
		if err == nil {
			dir.spare = true
			return dir, nil
		}
		errs = append(errs, err)
	}
	return runDir{}, errors.Join(errs...)
}

// makePrivate makes sure of a folder that is the user's alone. In /tmp, anyone could have made it first.
func makePrivate(path string) error {
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	ours := int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
	if !ours || !info.IsDir() || info.Mode().Perm() != 0o700 {
		return fmt.Errorf("%s is not a folder of yours alone", path)
	}
	return nil
}

// hideSpareFolders returns masks for the spare folders that grants hold, and refuses a grant inside one.
func hideSpareFolders(grants []Grant) (masks []Grant, err error) {
	for _, folder := range spareFolders() {
		real, _, _ := Trace(folder) // it need not exist
		for _, g := range grants {
			if g.Access == Hidden {
				continue
			}
			// A folder that is not the user's alone is never used, and needs no protection.
			switch {
			case Within(g.Path, real) && makePrivate(folder) == nil:
				return nil, hint.Errorf("%q is part of corral's own files", g.Path).Hint("take it out of the profile")
			case Within(real, g.Path) && makePrivate(folder) == nil:
				masks = append(masks, Grant{real, Hidden})
			}
		}
	}
	return masks, nil
}
