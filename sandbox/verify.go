package sandbox

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// verify checks the mounts from outside, before any program is loaded from
// them. libcontainer follows links in sources and targets, and a server that is
// running now can plant one, so each target must be the very inode that was
// opened, at the top of a mount of its own, and read-only if it should be.
func (t *tree) verify(root int) error {
	for _, b := range t.binds {
		if err := b.verify(root); err != nil {
			return fmt.Errorf("%q changed while the sandbox was being made: %w\nhint: stop any other program that can write there, and try again", b.path, err)
		}
	}
	return nil
}

func (b bind) verify(root int) error {
	target, err := openExact(root, b.path[1:])
	if err != nil {
		return err
	}
	defer unix.Close(target)
	var want, got unix.Statx_t
	var fs unix.Statfs_t
	err = errors.Join(
		unix.Statx(b.source, "", unix.AT_EMPTY_PATH, unix.STATX_INO, &want),
		unix.Statx(target, "", unix.AT_EMPTY_PATH, unix.STATX_INO, &got),
		unix.Fstatfs(target, &fs))
	switch {
	case err != nil:
		return err
	case got.Ino != want.Ino || got.Dev_major != want.Dev_major || got.Dev_minor != want.Dev_minor:
		return errors.New("it is another file now")
	case got.Attributes&unix.STATX_ATTR_MOUNT_ROOT == 0, b.readOnly && fs.Flags&unix.ST_RDONLY == 0:
		return errors.New("its mount went elsewhere")
	}
	return nil
}

// placeLinks makes the links that belong in the private home and in /tmp,
// which exist only now. Those in the root were made with it.
func (t *tree) placeLinks(root int) error {
	for _, link := range t.links {
		m := t.at(link.Path)
		if m.origin != fromHome && m.origin != fromMemory {
			continue
		}
		if err := placeLink(root, link); err != nil {
			return fmt.Errorf("cannot make the link %q inside the sandbox: %w\nhint: move what is at that place in the server's private home", link.Path, err)
		}
	}
	return nil
}

func placeLink(root int, link Link) error {
	dir, err := openExact(root, ".")
	for name := range strings.SplitSeq(filepath.Dir(link.Path)[1:], "/") {
		if err != nil {
			return err
		}
		parent := dir
		_ = unix.Mkdirat(parent, name, 0o755) // the open reports any failure that matters
		dir, err = openExact(parent, name)
		_ = unix.Close(parent)
	}
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	name := filepath.Base(link.Path)
	old := make([]byte, unix.PathMax)
	switch n, err := unix.Readlinkat(dir, name, old); {
	case err != nil:
		_ = unix.Unlinkat(dir, name, unix.AT_REMOVEDIR) // an empty mount point of an earlier launch
	case string(old[:n]) == link.Target:
		return nil
	default:
		_ = unix.Unlinkat(dir, name, 0)
	}
	err = unix.Symlinkat(link.Target, dir, name)
	if _, again := unix.Readlinkat(dir, name, old); again == nil {
		return nil // ours, or that of a launch beside us
	}
	return err
}
