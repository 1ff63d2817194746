package observe

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A task is a thread that waits in a call, as seen from outside.
type task struct {
	root   int // the sandbox's
	pid    int
	args   [6]uint64
	buffer [unix.PathMax]byte
}

// read returns up to size bytes of the task's memory, in its buffer.
func (t *task) read(address uint64, size int) []byte {
	local := unix.Iovec{Base: &t.buffer[0]}
	local.SetLen(size)
	// A read that runs off the mapped pages returns what came before.
	remote := unix.RemoteIovec{Base: uintptr(address), Len: size}
	n, _, errno := unix.Syscall6(unix.SYS_PROCESS_VM_READV, uintptr(t.pid),
		uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	if errno != 0 {
		return nil
	}
	return t.buffer[:n]
}

// text returns the path at an address, or "" if it cannot be read to its end.
func (t *task) text(address uint64) string {
	text, _, ended := bytes.Cut(t.read(address, unix.PathMax), []byte{0})
	if !ended {
		return ""
	}
	return string(text)
}

// pathOf returns an operand's path as the task wrote it, or "" if it gave none.
func (t *task) pathOf(c call, op operand) string {
	switch {
	case c.address: // the size is the next argument
		return t.socketPath(t.args[op.path], t.args[op.path+1])
	case op.path == none || t.args[op.path] == 0:
		return ""
	}
	return t.text(t.args[op.path])
}

// socketPath returns the path of a Unix socket's address, with "@" for an abstract one's NUL.
func (t *task) socketPath(address, size uint64) string {
	data := t.read(address, min(int(uint32(size)), unix.SizeofSockaddrUnix))
	if len(data) < 3 || binary.NativeEndian.Uint16(data) != unix.AF_UNIX {
		return ""
	}
	if data[2] == 0 {
		return strings.ReplaceAll(string(data[2:]), "\x00", "@")
	}
	path, _, _ := bytes.Cut(data[2:], []byte{0})
	if path[0] == '@' {
		return "./" + string(path)
	}
	return string(path)
}

// link reads one of the task's links in /proc. The kernel writes it as the sandbox sees it.
func (t *task) link(name string) string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", t.pid, name))
	return target
}

// absolute returns an operand's path from the sandbox's root, or "" if it has none.
func (t *task) absolute(o operand, path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	from := "cwd"
	if o.dir != none && int32(t.args[o.dir]) != unix.AT_FDCWD {
		from = fmt.Sprint("fd/", int32(t.args[o.dir]))
	} else if path == "" {
		return ""
	}
	if dir := t.link(from); strings.HasPrefix(dir, "/") && !strings.HasSuffix(dir, " (deleted)") {
		return strings.TrimSuffix(dir+"/"+path, "/")
	}
	return ""
}

// open opens a path in the sandbox, through no link.
func (t *task) open(path string, flags uint64) (int, error) {
	how := unix.OpenHow{Flags: unix.O_CLOEXEC | flags, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(t.root, path, &how)
}

// probe only looks the path up.
func (t *task) probe(path string, flags uint64) error {
	fd, err := t.open(path, unix.O_PATH|flags)
	if err == nil {
		_ = unix.Close(fd)
	}
	return err
}

// resolve follows the sandbox's links in an absolute path. It returns where the
// path leads or would lead, and "" if the call will fail for a reason of its own.
func (t *task) resolve(path string, follow bool) (real string, exists bool) {
	flags := uint64(unix.O_NOFOLLOW)
	if follow {
		flags = 0
	}
	switch err := t.probe(path, flags); {
	case err == nil:
		return filepath.Clean(path), true
	case errors.Is(err, unix.ENOENT):
		return filepath.Clean(path), false
	case errors.Is(err, unix.ELOOP): // there is a link on the way
		return t.walk(path, follow)
	}
	return "", false
}

// walk is resolve, one name at a time.
func (t *task) walk(path string, follow bool) (real string, exists bool) {
	const maxLinks = 40 // the kernel's own limit for one lookup
	links := 0
	real = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(real, name)
		unfollowedEnd := rest == "" && !follow
		if next == real || unfollowedEnd {
			real = next
			continue
		}
		target, err := t.readLink(next)
		switch {
		case errors.Is(err, unix.EINVAL): // no link
			real = next
			continue
		case errors.Is(err, unix.ENOENT):
			return filepath.Join(next, rest), false
		case err != nil, links == maxLinks:
			return "", false
		}
		links++
		rest = strings.TrimSuffix(target+"/"+rest, "/")
		if filepath.IsAbs(target) {
			real = "/"
		}
	}
	return real, t.probe(real, unix.O_NOFOLLOW) == nil
}

// readLink reads a link whose folder has none in it. The sandbox's /proc/self
// means nothing to us, so the task's own entries stand in.
func (t *task) readLink(path string) (string, error) {
	asProcess := strings.Replace(path, "/proc/thread-self", "/proc/self", 1)
	if own, ok := strings.CutPrefix(asProcess, "/proc/self"); ok {
		if own == "" || own == "/fd" {
			return "", unix.EINVAL
		}
		if target := t.link(own); strings.HasPrefix(target, "/") {
			return target, nil
		}
		return "", unix.EACCES
	}
	if path == "/" {
		return "", unix.EINVAL
	}
	n, err := unix.Readlinkat(t.root, strings.TrimPrefix(path, "/"), t.buffer[:])
	if err != nil {
		return "", err
	}
	return string(t.buffer[:n]), nil
}

// interpreterOf returns the word after a script's "#!", or "".
func (t *task) interpreterOf(script string) string {
	const firstLine = 256 // the kernel reads no more
	fd, err := t.open(script, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	n, err := unix.Pread(fd, t.buffer[:firstLine], 0)
	if err != nil {
		return ""
	}
	line, isScript := strings.CutPrefix(string(t.buffer[:n]), "#!")
	words := strings.Fields(line)
	if !isScript || len(words) == 0 {
		return ""
	}
	return words[0]
}
