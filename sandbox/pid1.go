package sandbox

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/opencontainers/runc/libcontainer"
	_ "github.com/opencontainers/runc/libcontainer/nsenter" // enters the namespaces before Go starts
	"golang.org/x/sys/unix"

	"corral/sandbox/egress"
)

// The first arguments by which the binary knows its stage. libcontainer chose "init".
const (
	stageInit    = "init"
	stagePid1    = "sandbox-pid1"
	stageConfine = "sandbox-confine"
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
	case os.Args[1] == stagePid1 && os.Getpid() == 1:
		os.Exit(pid1(channel{os.NewFile(fdControl, "control")}))
	case os.Args[1] == stageConfine && os.Getppid() == 1:
		launcher := channel{os.NewFile(3, "stage")}
		_ = reply(launcher, confine(launcher))
		os.Exit(failed)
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

// pid1 starts the confining stage and returns its exit status. When pid 1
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
	if err := unix.CloseRange(fdBinary, ^uint(0), unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return 0, nil, err
	}
	uid, gid, err := hostIDs()
	if err != nil {
		return 0, nil, err
	}
	// The stage waits for the launcher, which waits for our reply: nothing
	// hostile runs until this function has finished.
	child, err = syscall.ForkExec("/proc/self/exe", []string{"corral", stageConfine}, &syscall.ProcAttr{
		Env:   []string{"GOMAXPROCS=1"},
		Files: []uintptr{0, 1, 2, fdStage},
		Sys: &syscall.SysProcAttr{
			Setsid:      true,
			Cloneflags:  unix.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, Size: 1}},
			AmbientCaps: []uintptr{unix.CAP_SETPCAP}, // to empty the bounding set
		},
	})
	if err != nil {
		return 0, nil, fmt.Errorf("nested user namespace: %w", err)
	}
	closeAll(os.Stdin, os.Stdout)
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

// hostIDs returns what uid and gid 0 stand for outside.
func hostIDs() (uid, gid int, err error) {
	for file, id := range map[string]*int{"/proc/self/uid_map": &uid, "/proc/self/gid_map": &gid} {
		text, err := os.ReadFile(file)
		if err != nil {
			return 0, 0, err
		}
		if _, err := fmt.Sscan(string(text), new(int), id); err != nil {
			return 0, 0, err
		}
	}
	return uid, gid, nil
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
		default:
			listener, err := egress.Listen(o.Listen)
			_ = reply(launcher, err, listener)
		}
	}
}
