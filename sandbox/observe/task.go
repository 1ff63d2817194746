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
	n, _, errno := unix.Syscall6(unix.SYS_PROCESS_VM_READV, uintptr(t.pid), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	if errno != 0 {
		return nil
	}
	return t.buffer[:n]
}

func (t *task) text(address uint64) string {
	for _, size := range [...]int{256, unix.PathMax} {
		if text, _, ended := bytes.Cut(t.read(address, size), []byte{0}); ended {
			return string(text)
		}
	}
	return ""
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

// probe looks a path up in the sandbox, through no link.
func (t *task) probe(path string, flags uint64) error {
	fd, err := unix.Openat2(t.root, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC | flags, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS})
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
	case err == nil, errors.Is(err, unix.ENOENT):
		return filepath.Clean(path), err == nil
	case !errors.Is(err, unix.ELOOP):
		return "", false
	}
	real = "/"
	for rest, links := path, 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(real, name)
		if next == real || rest == "" && !follow {
			real = next
			continue
		}
		target, err := t.readLink(next)
		switch links++; {
		case errors.Is(err, unix.EINVAL):
			real, links = next, links-1
		case errors.Is(err, unix.ENOENT):
			return filepath.Join(next, rest), false
		case err != nil, links > 40:
			return "", false
		default:
			if rest = strings.TrimSuffix(target+"/"+rest, "/"); filepath.IsAbs(target) {
				real = "/"
			}
		}
	}
	return real, t.probe(real, unix.O_NOFOLLOW) == nil
}

// readLink reads a link whose folder has none in it. The sandbox's /proc/self
// means nothing to us, so the task's own entries stand in.
func (t *task) readLink(path string) (string, error) {
	if own, ok := strings.CutPrefix(strings.Replace(path, "/proc/thread-self", "/proc/self", 1), "/proc/self"); ok {
		if own == "" || own == "/fd" {
			return "", unix.EINVAL
		}
		if target := t.link(own); strings.HasPrefix(target, "/") {
			return target, nil
		}
		return "", unix.EACCES
	}
	n, err := unix.Readlinkat(t.root, path[1:], t.buffer[:])
	if path == "/" {
		err = unix.EINVAL
	}
	return string(t.buffer[:max(n, 0)]), err
}
