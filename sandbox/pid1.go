package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"runtime"

	"github.com/opencontainers/runc/libcontainer"
	_ "github.com/opencontainers/runc/libcontainer/nsenter" // enters the namespaces before Go starts
	"golang.org/x/sys/unix"

	"corral/sandbox/egress"
)

// The first arguments by which the binary knows its stage. libcontainer chose "init".
const (
	stageInit = "init"
	stagePid1 = "sandbox" // also in split.go
)

// failed is the exit status of a stage that could not go on.
const failed = 125

// Reenter must be the first thing that main does. It returns only if this
// process is not one of a sandbox's stages.
func Reenter() {
	if len(os.Args) != 2 {
		return
	}
	switch {
	case os.Args[1] == stageInit && os.Getenv("_LIBCONTAINER_INITPIPE") != "":
		runtime.LockOSThread()
		// The namespaces exist already: nsenter made them before Go started.
		control := channel{os.NewFile(fdControl, "control")}
		t, _, err := receive[tree](control)
		if err == nil {
			err = t.build()
		}
		if err != nil {
			_ = reply(control, err)
			os.Exit(failed)
		}
		go exitWithLauncher(control)
		libcontainer.Init()
	case os.Args[1] == stagePid1:
		if child, _ := split(); child == 0 {
			launcher := channel{os.NewFile(fdStage, "stage")}
			_ = reply(launcher, confine(launcher))
			os.Exit(failed)
		}
		if os.Getpid() == 1 {
			os.Exit(pid1(channel{os.NewFile(fdControl, "control")}))
		}
	}
}

// exitWithLauncher covers the time in which libcontainer waits on its FIFO,
// which it would do for ever after the launcher's SIGKILL.
func exitWithLauncher(control channel) {
	for {
		if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(control.file.Fd())}}, -1); n > 0 {
			os.Exit(failed)
		}
	}
}

// pid1 returns the exit status of its child, the confining stage. When pid 1
// ends, for any reason, the kernel kills everything in the namespace.
func pid1(launcher channel) int {
	child, sockets, err := setUp()
	if reply(launcher, err, sockets...) != nil || err != nil {
		return failed
	}
	go obey(launcher, child)
	for {
		var status unix.WaitStatus
		switch pid, _ := unix.Wait4(-1, &status, 0, nil); {
		case pid != child:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}

func setUp() (child int, sockets []*os.File, err error) {
	// The child waits for the launcher, which waits for our reply: nothing
	// hostile runs until this function has finished.
	if child, err = split(); err != nil {
		return 0, nil, err
	}
	if err := restoreIDs(child); err != nil {
		return 0, nil, fmt.Errorf("nested user namespace: %w", err)
	}
	closeAll(os.Stdin, os.Stdout)
	// The command can fill its stderr. If we crashed into that, we would hang, and so outlive the launcher.
	null, err := os.Open(os.DevNull)
	if err := cmp.Or(err, unix.Dup3(int(null.Fd()), 2, 0), null.Close()); err != nil {
		return 0, nil, err
	}
	_, _ = unix.Close(fdBinary), unix.Close(fdStage)
	// Before Landlock ABI 6 the command can signal us. Orders come by socket.
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, nil, err
	}
	// Root owns the files of /proc, and could change their modes with no capability.
	if err := unix.MountSetattr(unix.AT_FDCWD, "/proc", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return 0, nil, fmt.Errorf("making /proc read-only: %w", err)
	}
	sockets, err = egress.Prepare()
	return child, sockets, err
}

// obey serves the launcher, and ends the sandbox when the launcher has gone.
func obey(launcher channel, child int) {
	for {
		o, _, err := receive[order](launcher)
		switch {
		case err != nil:
			os.Exit(failed)
		case o.Signal != 0:
			_ = unix.Kill(-child, o.Signal)
		case o.Yield:
			_ = unix.Setpriority(unix.PRIO_USER, 0, 19) // which stops at the pid namespace
		default:
			listener, err := egress.Listen(o.Listen)
			_ = reply(launcher, err, listener)
		}
	}
}
