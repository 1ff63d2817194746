package clients

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"corral/launcher/state"
	"corral/sandbox/hint"

	"golang.org/x/sys/unix"
)

const (
	maxSize     = 64 << 20
	keptBackups = 5
	bom         = "\ufeff"
)

// A Config is an opened File. Edits stay in memory until Save.
type Config struct {
	File File

	doc   document
	disk  string // the file as last read or written
	saved string // doc at that time; it has no byte order mark, and is never empty in JSON
}

// Open reads a config. A missing or empty one has no entries. An error never quotes
// the file's text, which holds secrets.
func Open(f File) (*Config, error) {
	source, err := read(f.Path)
	if err != nil {
		return nil, err
	}
	c, err := parse(f, source)
	if err != nil {
		return nil, fmt.Errorf("%q, %w", f.Path, err)
	}
	return c, nil
}

func read(path string) (string, error) {
	unreadable := func(err error) error {
		return hint.Errorf("cannot read %q: %w", path, errors.Unwrap(err)).Hint("check its owner and mode")
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", unreadable(err)
	case !info.Mode().IsRegular():
		return "", hint.Errorf("%q is not a regular file", path).Hint("name the client's config file")
	case info.Size() > maxSize:
		return "", hint.Errorf("%q is larger than 64 MiB", path).
			Hint("check that it is a client's config, or trim it")
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return "", unreadable(err)
	}
	return string(source), nil
}

// Save writes the edits, if there are any, after copying the old text into
// the folder backups, unless that is "".
func (c *Config) Save(backups string) (backup string, err error) {
	path := c.File.Path
	edited := c.doc.String()
	if edited == c.saved {
		return "", nil
	}
	now, err := read(path)
	if err != nil {
		return "", err
	}
	if now != c.disk {
		return "", hint.Errorf("%q changed while corral was working on it", path).Hint("close the client and try again")
	}
	info, err := os.Lstat(realPath(path))
	existed := err == nil
	if existed {
		if err := checkReplaceable(path, info); err != nil {
			return "", err
		}
	}
	if existed && backups != "" {
		backup, err = backUp(backups, realPath(path), c.disk)
		if err != nil {
			return "", hint.Errorf("cannot back %q up: %w", path, err).
				Hint("check that %q is writable and has room", backups)
		}
	}
	disk := edited
	if strings.HasPrefix(c.disk, bom) {
		disk = bom + disk
	}
	if err := state.WriteFile(path, []byte(disk)); err != nil {
		return "", hint.Errorf("cannot write %q: %w", path, err).
			Hint("check that its folder is writable and has room")
	}
	if existed {
		owner := info.Sys().(*syscall.Stat_t)
		_ = os.Chown(path, int(owner.Uid), int(owner.Gid)) // fails only for a group that the user is not in
	}
	c.disk = disk
	c.saved = edited
	return backup, nil
}

// checkReplaceable refuses a file that is not the user's to change. Save renames a new
// file over it, which the kernel would allow whatever its mode and owner.
func checkReplaceable(path string, info fs.FileInfo) error {
	user := os.Geteuid()
	switch {
	case !info.Mode().IsRegular():
		return hint.Errorf("%q is a link to nothing", path).Hint("create its target, or remove the link")
	case info.Mode()&0o200 == 0 || unix.Access(path, unix.W_OK) != nil:
		return hint.Errorf("%q is read-only", path).Hint("make it writable, or change it where it is generated")
	case user != 0 && user != int(info.Sys().(*syscall.Stat_t).Uid):
		return hint.Errorf("%q belongs to another user", path).Hint("run corral as its owner")
	}
	return nil
}
