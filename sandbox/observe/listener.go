package observe

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"corral/sandbox/filter"
)

// A listener is the kernel's end of a filter that makes calls wait for an answer.
type listener struct{ file *os.File }

// A notice is the kernel's struct seccomp_notif.
type notice struct {
	id     uint64
	pid, _ uint32
	filter.Call
}

// A response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

func newListener(file *os.File) listener {
	// From Linux 6.6 the caller's CPU goes straight to us and back. Before, this fails.
	// Until we have the call a signal can fail it with EINTR, so the shorter that wait, the fewer calls fail.
	_ = unix.IoctlSetInt(int(file.Fd()), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return listener{file}
}

// next waits for a call. It reports false once no process is left to make one.
func (l listener) next() (notice, bool) {
	for l.awaitCall() {
		var n notice
		errno := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n))
		if errno == 0 {
			return n, true
		}
		interrupted := errno == unix.ENOENT || errno == unix.EINTR // the caller, or we
		if !interrupted {
			break
		}
	}
	return notice{}, false
}

// awaitCall waits in poll, since on older kernels a receive goes on waiting after the last process has gone.
func (l listener) awaitCall() bool {
	for {
		state := []unix.PollFd{{Fd: int32(l.file.Fd()), Events: unix.POLLIN}}
		_, err := unix.Poll(state, -1)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil, state[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0:
			return false
		case state[0].Revents&unix.POLLIN != 0: // and not POLLERR, which is how a signal shows here
			return true
		}
	}
}

// answer fails a call with the verdict, or lets it go on if that is 0.
func (l listener) answer(n notice, verdict unix.Errno) {
	r := response{id: n.id, errno: -int32(verdict)}
	if verdict == 0 {
		r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	for {
		// Any other failure is a caller that was killed.
		if l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r)) != unix.EINTR {
			return
		}
	}
}

func (l listener) ioctl(request uintptr, data unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, l.file.Fd(), request, uintptr(data))
	return errno
}
