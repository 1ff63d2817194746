// Package observe reports the file operations and syscalls that a sandbox
// refuses. It hears of each call before the kernel makes it, predicts the
// outcome from the mounts, and lets it go on.
//
// It only watches. A command that changes a path while it is being read can
// make a report wrong, and gains nothing by it. It knows nothing of which
// denials are routine.
package observe

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"corral/sandbox/filter"
)

// A Place is the mount that holds a path.
type Place struct {
	Mount    string
	Host     bool // it shows the host's files of the same path
	Hidden   bool // it covers the host's
	Writable bool
	Connect  bool
}

// A Denial is a call that was refused.
type Denial struct {
	Syscall bool   // and not a file
	Action  string // stat, read, execute, connect, write, delete, rename or link; or "call"
	Target  string // a real path of the host, or the call's name
	Reason  string
	// Grant is the path that would have to be granted, if that would help.
	Grant string
}

// An Observer serves one sandbox's listener.
type Observer struct {
	listener, root *os.File
	view           func(path string) Place
	lastWrite      atomic.Pointer[time.Time]
	*backlog
}

// LastWrite returns when an open that can write or create was last let go on, or zero.
func (o *Observer) LastWrite() time.Time {
	if last := o.lastWrite.Load(); last != nil {
		return *last
	}
	return time.Time{}
}

// Start observes until the sandbox ends. Root is the sandbox's root folder; both files become the observer's.
func Start(listener, root *os.File, view func(path string) Place, report func(Denial)) (*Observer, error) {
	judge, err := filter.NewJudge()
	if err != nil {
		return nil, err
	}
	// From Linux 6.6 the caller's CPU goes straight to us and back. Before, this fails.
	_ = unix.IoctlSetInt(int(listener.Fd()), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	o := &Observer{listener: listener, root: root, view: view, backlog: newBacklog(report)}
	go o.listen(judge)
	return o, nil
}

// A notice is the kernel's struct seccomp_notif, and an answer its seccomp_notif_resp.
type notice struct {
	id     uint64
	pid, _ uint32
	filter.Call
}

type answer struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

func (o *Observer) listen(judge filter.Judge) {
	defer close(o.suspects)
	defer o.root.Close()
	defer o.listener.Close()
	runtime.LockOSThread()
	listener, watched := o.listener.Fd(), calls()
	refusals := sync.OnceValue(filter.Refusals)
	t := &task{root: int(o.root.Fd())}
	var n notice
	for {
		n = notice{}
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
			// ENOENT is a call that was interrupted, or the end of the last process.
			state := []unix.PollFd{{Fd: int32(listener)}}
			if _, _ = unix.Poll(state, 0); state[0].Revents&unix.POLLHUP != 0 || errno != unix.ENOENT && errno != unix.EINTR {
				return
			}
			continue
		}
		a := answer{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if errno := judge(&n.Call); errno != 0 {
			a = answer{id: n.id, errno: -int32(errno)}
			if refusal, ok := refusals()[n.Number]; ok && errno == unix.EPERM {
				d := Denial{Syscall: true, Action: "call", Target: refusal[0], Reason: refusal[1]}
				if n.Number == unix.SYS_SOCKET && n.Args[0] == unix.AF_NETLINK && n.Args[2] == unix.NETLINK_KOBJECT_UEVENT {
					d.Target += " NETLINK_KOBJECT_UEVENT"
				}
				o.later(func() { o.report(d) })
			}
		} else {
			t.pid, t.args = int(n.pid), n.Args
			o.predict(t, watched[n.Number])
			if watched[n.Number].opensToWrite(n.Args) {
				now := time.Now()
				o.lastWrite.Store(&now)
			}
		}
		for errno := unix.EINTR; errno == unix.EINTR; { // any other failure is a caller that was killed
			_, _, errno = unix.RawSyscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&a)))
		}
	}
}
