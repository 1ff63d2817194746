package state

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"corral/sandbox/hint"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// format is the version of every record that this release writes.
const format = 1

var (
	// ErrDamaged marks a record that is not as it was written.
	ErrDamaged = errors.New("is damaged")
	// ErrNewer marks a record of a later release, which is never overwritten.
	ErrNewer = errors.New("was written by a newer corral")
)

type envelope struct {
	Format int            `json:"format"`
	SHA256 string         `json:"sha256"` // of Data's bytes: finds damage, not forgery
	Data   jsontext.Value `json:"data"`
}

// Load reads the record at path. A missing one is fs.ErrNotExist.
func Load[T any](path string) (record T, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return record, err
	}
	var e envelope
	err = json.Unmarshal(text, &e)
	if e.Format > format {
		return record, hint.Errorf("%q %w: it has format %d, and this one reads %d", path, ErrNewer, e.Format, format).
			Hint("upgrade corral")
	}
	if err != nil || e.Format < 1 || e.SHA256 != checksum(e.Data) || json.Unmarshal(e.Data, &record) != nil {
		return *new(T), fmt.Errorf("%q %w", path, ErrDamaged)
	}
	return record, nil
}

// Save replaces the record at path, whole or not at all.
func Save[T any](path string, record T) error {
	if _, err := Load[struct{}](path); errors.Is(err, ErrNewer) {
		return err
	}
	data, err := json.Marshal(record, json.Deterministic(true), jsontext.WithIndent(" "))
	if err != nil {
		return err
	}
	return WriteFile(path, fmt.Appendf(nil, "{\"format\": %d, \"sha256\": %q, \"data\": %s}\n", format, checksum(data), data))
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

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

// Lock waits until no other process holds the folder, which it creates if need be.
func Lock(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = f.Close() }
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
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
