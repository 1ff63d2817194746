package state

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// WriteFile replaces a file atomically. A file that exists keeps its mode, and
// a link to it stays a link; a new one is the user's alone.
func WriteFile(path string, text []byte) error {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, text, 0o600, renameio.WithTempDir(dir))
}

// RemoveTree removes a folder that a server could write, whatever modes it set.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = os.Chmod(dir, 0o700) // RemoveAll reports what this could not mend
	if root, err := os.OpenRoot(dir); err == nil {
		unlockModes(root)
	}
	return os.RemoveAll(dir)
}

// unlockModes closes root. It does without io/fs, which refuses names that are not UTF-8.
func unlockModes(root *os.Root) {
	defer root.Close()
	dir, err := root.Open(".")
	if err != nil {
		return
	}
	entries, _ := dir.ReadDir(0)
	_ = dir.Close()
	for _, entry := range entries {
		if entry.IsDir() && root.Chmod(entry.Name(), 0o700) == nil {
			if inner, err := root.OpenRoot(entry.Name()); err == nil {
				unlockModes(inner)
			}
		}
	}
}

// Stamp returns a text that changes whenever the file is written or replaced.
func Stamp(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return path
	}
	return fmt.Sprint(path, stat.Ino, stat.Size, stat.Mtim.Nano())
}
