package observe

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// A restarter keeps a signal from failing a call that only waited for the listener.
//
// Until the listener has received a call, the kernel lets a signal interrupt it, and if the
// handler lacks SA_RESTART the call gives EINTR: a shell's redirection fails, and a glob matches
// nothing. So a process that installs such a handler is traced until its next exec. The tracer
// hears only of signals and forks, and has the interrupted call made again after the handler.
// The filter judges that call anew, so tracing allows nothing.
type restarter struct {
	*task
	watched  map[uint32]call
	requests chan int // threads whose process is to be traced
	traced   chan struct{}
	ended    chan struct{}
}

// startRestarter returns a restarter that uses root until stop has returned.
func startRestarter(root int) *restarter {
	r := &restarter{
		task:     &task{root: root},
		watched:  calls(),
		requests: make(chan int),
		traced:   make(chan struct{}),
		ended:    make(chan struct{}),
	}
	go r.run()
	return r
}

// follow returns once a thread's process is traced, or cannot be.
func (r *restarter) follow(thread int) {
	r.requests <- thread
	<-r.traced
}

// stop returns once every traced process has ended.
func (r *restarter) stop() {
	close(r.requests)
	<-r.ended
}

// interrupts reports whether the task's rt_sigaction installs a handler that makes calls fail with EINTR.
func (t *task) interrupts() bool {
	switch unix.Signal(int32(t.args[0])) {
	case unix.SIGINT, unix.SIGTERM: // nearly every runtime catches these, in order to end
		return false
	case unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGTRAP, unix.SIGABRT, unix.SIGSYS: // never during a call
		return false
	}
	const (
		ignore    = 1 // SIG_IGN, which follows SIG_DFL
		saRestart = 0x10000000
	)
	action := t.read(t.args[1], 16)
	if len(action) < 16 {
		return false
	}
	handler := binary.NativeEndian.Uint64(action)
	flags := binary.NativeEndian.Uint64(action[8:])
	return handler > ignore && flags&saRestart == 0
}

func (r *restarter) run() {
	defer close(r.ended)
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	stopped := make(chan os.Signal, 1)
	signal.Notify(stopped, unix.SIGCHLD)
	defer signal.Stop(stopped)
	for {
		select {
		case <-stopped:
			r.serve(unix.WNOHANG)
		case thread, open := <-r.requests:
			if !open {
				r.serve(0) // the sandbox cannot end before its tracer has seen every exit
				return
			}
			seizeProcess(thread)
			r.traced <- struct{}{}
		}
	}
}

// seizeProcess traces a thread and its siblings, and stops none of them. It does
// nothing if the thread has a tracer already, or if the machine forbids tracing.
func seizeProcess(thread int) {
	const options = unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEEXEC
	if ptrace(unix.PTRACE_SEIZE, thread, options) != 0 {
		return
	}
	siblings, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", thread)) // it may have been killed
	for _, entry := range siblings {
		if sibling, err := strconv.Atoi(entry.Name()); err == nil && sibling != thread {
			_ = ptrace(unix.PTRACE_SEIZE, sibling, options) // it may have ended
		}
	}
}

// serve lets stopped threads go on, until none is waiting or none is left.
func (r *restarter) serve(flags int) {
	for {
		// With these two flags the wait is for this thread's tracees, and for no child of the launcher's.
		var status unix.WaitStatus
		thread, err := unix.Wait4(-1, &status, flags|unix.WCLONE|unix.WNOTHREAD, nil)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil, thread == 0:
			return
		case status.Stopped():
			r.resume(thread, status)
		}
	}
}

// resume ends one stop. That fails only if the thread was killed meanwhile.
func (r *restarter) resume(thread int, status unix.WaitStatus) {
	cause := status.StopSignal()
	switch event := status >> 16; {
	case event == 0: // a signal is about to be delivered
		r.restartCall(thread)
		_ = ptrace(unix.PTRACE_CONT, thread, uintptr(cause))
	case event == unix.PTRACE_EVENT_EXEC: // its handlers are gone
		_ = ptrace(unix.PTRACE_DETACH, thread, 0)
	case event == unix.PTRACE_EVENT_STOP && cause != unix.SIGTRAP: // it stays stopped until SIGCONT
		_ = ptrace(unix.PTRACE_LISTEN, thread, 0)
	default:
		_ = ptrace(unix.PTRACE_CONT, thread, 0)
	}
}

// mayRestart reports whether an interrupted call is one that waits only for the listener.
func (r *restarter) mayRestart(thread int, number uint32, args [6]uint64) bool {
	if number == unix.SYS_RT_SIGACTION {
		return true
	}
	c, watched := r.watched[number]
	if !watched {
		return false
	}
	r.pid = thread
	r.args = args
	return !r.opensPipe(c)
}

// opensPipe reports whether the task's call opens a named pipe. That waits for
// the other end, and a program may count on a signal to end the wait.
func (t *task) opensPipe(c call) bool {
	op := c.operands[0]
	if op.act != byFlags || t.args[c.flags]&unix.O_NONBLOCK != 0 {
		return false
	}
	path := t.absolute(op, t.text(t.args[op.path]))
	if path == "" {
		return false
	}
	real, exists := t.resolve(path, true)
	var stat unix.Stat_t
	if !exists || unix.Fstatat(t.root, "."+real, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return false
	}
	return stat.Mode&unix.S_IFMT == unix.S_IFIFO
}

func ptrace(request, thread int, data uintptr) unix.Errno {
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(thread), 0, data, 0, 0)
	return errno
}
