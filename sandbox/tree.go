package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// A tree is the steps that make the command's files, in order. The launcher
// plans it, and build carries it out in the new mount namespace.
type tree struct {
	Root  string // an empty folder of the host
	Steps []step
}

// A step puts one thing at a path inside. It has one of Source, Memory, Text and Target.
type step struct {
	Path   string
	Source string `json:",omitempty"` // a host path to bind
	Attr   uint64 `json:",omitempty"` // for the bind and all beneath it
	Memory bool   `json:",omitempty"` // a new tmpfs
	Text   string `json:",omitempty"` // a file to write
	Target string `json:",omitempty"` // a link to make
	// Own says that the folder above is the sandbox's own, where things may be
	// made and stale links removed. Nothing is ever made in a granted folder.
	Own bool `json:",omitempty"`
}

const (
	writable = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = writable | unix.MOUNT_ATTR_RDONLY
	// A device on a read-only mount can be written, but root cannot change its mode.
	device = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_RDONLY
)

// planTree plans the policy's files. It may write in the run folder dir.
func planTree(dir string, p Policy, abi int) (tree, layout, error) {
	grants, links := systemGrants()
	grants, links = append(grants, p.Grants...), append(links, p.Links...)
	l := newLayout(p.Home, grants)
	if abi < abiUnixConnect {
		l = newLayout(p.Home, append(grants, hostSockets(l)...))
	}
	t := tree{Root: dir + rootName}
	var errs []error
	add := func(s step) {
		s.Own = l.at(filepath.Dir(s.Path)).origin != fromHost
		t.Steps = append(t.Steps, s)
	}
	for _, m := range l.sorted() {
		switch {
		case m.path == "/dev":
			for _, path := range devices {
				add(step{Path: path, Source: path, Attr: device})
			}
		case m.path == "/", m.path == "/proc":
		case m.origin == fromMemory:
			add(step{Path: m.path, Memory: true})
		case m.origin == fromHome:
			add(step{Path: m.path, Source: p.PrivateHome, Attr: writable})
		case m.access == Write:
			add(step{Path: m.path, Source: m.path, Attr: writable})
		case m.access != Hidden:
			add(step{Path: m.path, Source: m.path, Attr: readOnly})
		case l.at(filepath.Dir(m.path)).origin != fromHost:
			delete(l, m.path) // nothing there to cover
		default:
			cover := "/dev/null"
			if info, err := os.Lstat(m.path); err == nil && info.IsDir() {
				cover = filepath.Join(dir, "empty")
				errs = append(errs, os.MkdirAll(cover, 0o500))
			}
			add(step{Path: m.path, Source: cover, Attr: readOnly})
		}
	}
	for path, text := range generated(p) {
		if l.at(path).origin == fromHost { // /etc is granted
			real, via, err := Trace(path)
			path, links, errs = real, append(links, via...), append(errs, err)
		}
		if l.at(path).origin != fromHost {
			add(step{Path: path, Text: text})
			continue
		}
		cover := filepath.Join(dir, filepath.Base(path))
		errs = append(errs, os.WriteFile(cover, []byte(text), 0o600))
		add(step{Path: path, Source: cover, Attr: readOnly})
	}
	for _, link := range links {
		if m := l.at(link.Path); m.origin != fromHost && m.origin != fromKernel && m.access != Hidden {
			add(step{Path: link.Path, Target: link.Target})
		}
	}
	return t, l, errors.Join(errs...)
}

// hostSockets returns masks for the host's sockets that a layout would expose.
func hostSockets(l layout) (masks []Grant) {
	table, _ := os.ReadFile("/proc/net/unix") // without it there are no Unix sockets
	for line := range strings.Lines(string(table)) {
		_, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !ok {
			continue
		}
		path, _, err := Trace("/" + name)
		if m := l.at(path); err != nil || m.origin != fromHost || m.access == Connect {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
			masks = append(masks, Grant{path, Hidden})
		}
	}
	return masks
}
