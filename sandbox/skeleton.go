package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A skeleton is the sandbox's root before anything is mounted in it. It is made
// in memory: on a disk, its folders would be a fifth of a launch's time.
type skeleton struct {
	Path  string // an empty folder of the host
	Files map[string]string
	Links []Link
}

// makeRoot runs in the new mount namespace, before libcontainer mounts anything.
func makeRoot(launcher channel) error {
	root, _, err := receive[skeleton](launcher)
	if err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", root.Path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return fmt.Errorf("mounting the root: %w", err)
	}
	for path, text := range root.Files {
		path = root.Path + path
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	// The host's files are still in reach here, so every folder is made before the first link.
	for _, link := range root.Links {
		if err := os.MkdirAll(filepath.Dir(root.Path+link.Path), 0o755); err != nil {
			return err
		}
	}
	for _, link := range root.Links {
		if err := os.Symlink(link.Target, root.Path+link.Path); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}
