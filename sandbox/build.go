package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"corral/sandbox/hint"

	"golang.org/x/sys/unix"
)

// memoryLimits cap each of /tmp and /dev/shm.
var memoryLimits = [...][2]string{{"mode", "1777"}, {"size", "1g"}, {"nr_inodes", "500k"}}

// build makes the tree in the new mount namespace, before libcontainer adds
// /proc and enters it.
//
// libcontainer's own binds go by name and follow links, which a server can
// plant, even while we work. Here both ends of every mount are opened through
// no link at all, and mounted by descriptor.
func (t tree) build() error {
	if err := unix.Mount("tmpfs", t.Root, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return fmt.Errorf("mounting the root: %w", err)
	}
	root, err := openExact(unix.AT_FDCWD, t.Root, unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer unix.Close(root)
	for _, s := range t.Steps {
		if err := s.apply(root); err != nil {
			advice := "stop any other program that is changing it, and try again"
			if s.Own {
				advice = "if the server has left something at that place in its private home, move it away"
			}
			return hint.Errorf("cannot set up %q: %w", s.Path, err).Hint("%s", advice)
		}
	}
	if t.Sealed != "" {
		return seal(root, t.Sealed)
	}
	return nil
}

func (s step) apply(root int) error {
	dir, name, err := s.openParent(root)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	switch {
	case s.Target != "":
		return placeLink(dir, name, string(s.Target))
	case s.Text != "":
		fd, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o644)
		if err != nil {
			return err
		}
		file := os.NewFile(uintptr(fd), name)
		_, err = file.WriteString(s.Text)
		return errors.Join(err, file.Close())
	}
	source, err := s.openSource()
	if err != nil {
		return err
	}
	defer unix.Close(source)
	var stat unix.Stat_t
	if err := unix.Fstat(source, &stat); err != nil {
		return err
	}
	target, err := s.open(dir, name, stat.Mode&unix.S_IFMT)
	if err != nil {
		return err
	}
	defer unix.Close(target)
	return unix.MoveMount(source, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

// openSource returns a mount that is not attached anywhere yet.
func (s step) openSource() (int, error) {
	if s.Memory {
		context, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
		if err != nil {
			return -1, err
		}
		defer unix.Close(context)
		for _, option := range memoryLimits {
			err = errors.Join(err, unix.FsconfigSetString(context, option[0], option[1]))
		}
		if err := errors.Join(err, unix.FsconfigCreate(context)); err != nil {
			return -1, err
		}
		return unix.Fsmount(context, unix.FSMOUNT_CLOEXEC, writable)
	}
	// A link at the very end is mounted as the link that it is, which opens nothing.
	path, err := openExact(unix.AT_FDCWD, string(s.Source), unix.O_NOFOLLOW)
	if err != nil {
		return -1, err
	}
	defer unix.Close(path)
	mount, err := unix.OpenTree(path, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return -1, err
	}
	// Private, or what the host mounts beneath a read-only grant later would arrive writable.
	return mount, unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: s.Attr, Propagation: unix.MS_PRIVATE})
}

func (s step) openParent(root int) (dir int, name string, err error) {
	if !s.Own { // nothing is made on the way, so the kernel can walk it in one call
		folder, name := filepath.Split(string(s.Path))
		dir, err = openExact(root, "."+folder, unix.O_DIRECTORY)
		return dir, name, err
	}
	names := strings.Split(string(s.Path[1:]), "/")
	dir, err = openExact(root, ".", 0)
	for _, name := range names[:len(names)-1] {
		if err != nil {
			break
		}
		parent := dir
		dir, err = s.open(parent, name, unix.S_IFDIR)
		_ = unix.Close(parent)
	}
	return dir, names[len(names)-1], err
}

// open opens a name in dir. Where the step may, it makes a folder or a file
// there first, in place of a link: a link holds no data.
func (s step) open(dir int, name string, kind uint32) (int, error) {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); s.Own && (err != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK) {
		if err == nil {
			_ = unix.Unlinkat(dir, name, 0) // the open reports whatever failure matters
		}
		if kind == unix.S_IFDIR {
			_ = unix.Mkdirat(dir, name, 0o700)
		} else {
			_ = unix.Mknodat(dir, name, unix.S_IFREG|0o600, 0)
		}
	}
	if kind == unix.S_IFDIR {
		return openExact(dir, name, unix.O_DIRECTORY)
	}
	return openExact(dir, name, unix.O_NOFOLLOW)
}

func placeLink(dir int, name, target string) error {
	switch linkTarget(dir, name) {
	case target:
		return nil
	case "":
		_ = unix.Unlinkat(dir, name, unix.AT_REMOVEDIR) // an empty mount point of an earlier launch
	default:
		_ = unix.Unlinkat(dir, name, 0)
	}
	err := unix.Symlinkat(target, dir, name)
	if linkTarget(dir, name) != "" {
		return nil // ours, or that of a launch beside us
	}
	return err
}
