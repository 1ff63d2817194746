package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/runc/libcontainer/configs"
	"golang.org/x/sys/unix"
)

// memorySize caps each of /tmp and /dev/shm.
const memorySize = "size=1g,nr_inodes=500k"

// A tree is a layout made ready to mount. The source of every bind mount is
// held open, so that verify can recognise it.
type tree struct {
	layout
	dir    string
	root   skeleton
	links  []Link
	mounts []*configs.Mount
	binds  []bind
}

type bind struct {
	path     string
	source   int
	readOnly bool
}

// newTree prepares the policy's files in the empty folder dir.
func newTree(dir string, p Policy, abi int) (_ *tree, err error) {
	grants, links := systemGrants()
	grants = append(grants, p.Grants...)
	t := &tree{layout: newLayout(p.Home, grants), dir: dir, links: append(links, p.Links...)}
	if abi < abiUnixConnect {
		t.layout = newLayout(p.Home, append(grants, t.hostSockets()...))
	}
	defer func() {
		if err != nil {
			t.close()
		}
	}()
	t.root = skeleton{Path: filepath.Join(dir, "root"), Files: map[string]string{}}
	if err := os.Mkdir(t.root.Path, 0o700); err != nil {
		return nil, err
	}
	for _, m := range t.sorted() {
		if err := t.add(m, p); err != nil {
			return nil, err
		}
	}
	for path, text := range generated(p) {
		if err := t.generate(path, text); err != nil {
			return nil, err
		}
	}
	for _, link := range t.links {
		if t.at(link.Path).path == "/" {
			t.root.Links = append(t.root.Links, link)
		}
	}
	return t, nil
}

func (t *tree) add(m mount, p Policy) error {
	const inert = unix.MS_NOSUID | unix.MS_NODEV
	switch {
	case m.path == "/":
	case m.path == "/proc":
		t.mounts = append(t.mounts, &configs.Mount{Device: "proc", Source: "proc", Destination: m.path, Flags: inert | unix.MS_NOEXEC})
	case m.path == "/dev":
		t.mounts = append(t.mounts,
			&configs.Mount{Device: "tmpfs", Source: "tmpfs", Destination: m.path, Flags: inert | unix.MS_RDONLY, Data: "mode=755,size=64k"},
			&configs.Mount{Device: "devpts", Source: "devpts", Destination: "/dev/pts", Flags: unix.MS_NOSUID | unix.MS_NOEXEC, Data: "newinstance,ptmxmode=0666,mode=0620,max=256"})
		// A read-only mount lets a device be written, and keeps root from changing its mode.
		for _, device := range devices {
			if err := t.bind(device, device, unix.MOUNT_ATTR_RDONLY); err != nil {
				return err
			}
		}
	case m.origin == fromMemory:
		t.mounts = append(t.mounts, &configs.Mount{Device: "tmpfs", Source: "tmpfs", Destination: m.path, Flags: inert, Data: "mode=1777," + memorySize})
	case m.origin == fromHome:
		return t.bind(p.PrivateHome, m.path, unix.MOUNT_ATTR_NODEV)
	case m.access == Hidden:
		if t.at(filepath.Dir(m.path)).origin != fromHost {
			delete(t.layout, m.path) // nothing there to cover
			return nil
		}
		empty := "/dev/null"
		if info, err := os.Lstat(m.path); err == nil && info.IsDir() {
			empty = filepath.Join(t.dir, "empty")
			_ = os.Mkdir(empty, 0o500) // bind reports it, unless it was there already
		}
		return t.bind(empty, m.path, unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_RDONLY)
	default:
		if t.at(filepath.Dir(m.path)).origin == fromHome {
			if err := clearMountPoint(p.PrivateHome, strings.TrimPrefix(m.path, p.Home), m.path); err != nil {
				return err
			}
		}
		if m.access == Write {
			return t.bind(m.path, m.path, unix.MOUNT_ATTR_NODEV)
		}
		return t.bind(m.path, m.path, unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_RDONLY)
	}
	return nil
}

// bind mounts source at path. The attributes hold for its submounts too.
func (t *tree) bind(source, path string, attr uint64) error {
	fd, err := openExact(unix.AT_FDCWD, source)
	if err != nil {
		return err
	}
	t.binds = append(t.binds, bind{path, fd, attr&unix.MOUNT_ATTR_RDONLY != 0})
	t.mounts = append(t.mounts, &configs.Mount{
		Device: "bind", Source: source, Destination: path, Flags: unix.MS_BIND | unix.MS_REC,
		RecAttr: &unix.MountAttr{Attr_set: attr | unix.MOUNT_ATTR_NOSUID},
	})
	return nil
}

// generate writes a file of /etc. Where a grant shows the host's, it is covered.
func (t *tree) generate(path, text string) error {
	if t.at(path).origin == fromHost {
		real, links, err := Trace(path)
		if err != nil {
			return err
		}
		path, t.links = real, append(t.links, links...)
	}
	if t.at(path).origin != fromHost {
		t.root.Files[path] = text
		return nil
	}
	source := filepath.Join(t.dir, filepath.Base(path))
	return errors.Join(os.WriteFile(source, []byte(text), 0o644), t.bind(source, path, unix.MOUNT_ATTR_RDONLY))
}

// clearMountPoint makes sure that nothing an earlier run left in the private
// home is in the way of a mount. It is a courtesy: verify is the defence.
func clearMountPoint(home, rel, source string) error {
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	want, err := os.Lstat(source)
	if err != nil {
		return err
	}
	names := strings.Split(rel[1:], "/")
	for i := range names {
		path := filepath.Join(names[:i+1]...)
		info, err := root.Lstat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return fmt.Errorf("cannot mount %q in the private home: %w\nhint: check the modes in %q", source, err, home)
		case info.Mode()&fs.ModeSymlink != 0:
			return root.Remove(path) // a link holds no data, and may be one of ours from an earlier launch
		case info.IsDir() != (want.IsDir() || i < len(names)-1):
			return fmt.Errorf("a file in the server's private home is in the way of %q\nhint: move %q away", source, filepath.Join(home, path))
		}
	}
	return nil
}

// hostSockets returns masks for the listening sockets that grants would expose.
func (t *tree) hostSockets() (masks []Grant) {
	table, _ := os.ReadFile("/proc/net/unix") // without it there are no Unix sockets
	for line := range strings.Lines(string(table)) {
		_, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !ok {
			continue
		}
		path, _, err := Trace("/" + name)
		if m := t.at(path); err != nil || m.origin != fromHost || m.access == Connect {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
			masks = append(masks, Grant{path, Hidden})
		}
	}
	return slices.Compact(masks)
}

func (t *tree) close() {
	for _, b := range t.binds {
		_ = unix.Close(b.source)
	}
	t.binds = nil
}
