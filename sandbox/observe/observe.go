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
	Home     bool // it is the private home
	Hidden   bool // it covers the host's
	Writable bool
	Connect  bool
}

// A View answers questions about the sandbox's mounts.
type View struct {
	At              func(path string) Place
	HasMountBeneath func(dir string) bool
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
	view           View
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
func Start(listener, root *os.File, view View, report func(Denial)) (*Observer, error) {
	judge, err := filter.NewJudge()
	if err != nil {
		return nil, err
	}
	restartersRoot, err := unix.FcntlInt(root.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	// From Linux 6.6 the caller's CPU goes straight to us and back. Before, this fails.
	_ = unix.IoctlSetInt(int(listener.Fd()), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	o := &Observer{listener: listener, root: root, view: view, backlog: newBacklog(report)}
	go o.listen(judge, startRestarter(restartersRoot))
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

func (o *Observer) listen(judge filter.Judge, restarts *restarter) {
	defer restarts.stop()
	defer close(o.suspects)
	defer o.root.Close()
	defer o.listener.Close()
	runtime.LockOSThread()
	listener, watched := o.listener.Fd(), calls()
	refusals := sync.OnceValue(filter.Refusals)
	t := &task{root: int(o.root.Fd())}
	p := predictor{view: o.view, later: o.later, report: o.report}
	var n notice
	for {
		n = notice{}
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&n))); errno != 0 {
			if hasEnded(listener, errno) {
				return
			}
			continue
		}
		a := answer{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		t.pid, t.args = int(n.pid), n.Args
		switch errno := judge(&n.Call); {
		case errno != 0:
			a = answer{id: n.id, errno: -int32(errno)}
			if refusal, ok := refusals()[n.Number]; ok && errno == unix.EPERM {
				o.refused(n.Call, refusal[0], refusal[1])
			}
		case n.Number == unix.SYS_RT_SIGACTION:
			if t.interrupts() {
				restarts.follow(t.pid)
			}
		default:
			p.predict(t, watched[n.Number])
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

// hasEnded reports whether a listener that failed to receive has no more to give.
func hasEnded(listener uintptr, errno unix.Errno) bool {
	if errno != unix.ENOENT && errno != unix.EINTR {
		return true
	}
	// ENOENT is a call that was interrupted, or the end of the last process.
	state := []unix.PollFd{{Fd: int32(listener)}}
	_, _ = unix.Poll(state, 0)
	return state[0].Revents&unix.POLLHUP != 0
}

// refused reports a call that the filter refuses.
func (o *Observer) refused(c filter.Call, name, why string) {
	if c.Number == unix.SYS_SOCKET && c.Args[0] == unix.AF_NETLINK && c.Args[2] == unix.NETLINK_KOBJECT_UEVENT {
		name += " NETLINK_KOBJECT_UEVENT"
	}
	o.later(func() { o.report(Denial{Syscall: true, Action: "call", Target: name, Reason: why}) })
}
