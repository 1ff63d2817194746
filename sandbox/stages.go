package sandbox

import (
	"os"
	"runtime"

	"github.com/opencontainers/runc/libcontainer"
	_ "github.com/opencontainers/runc/libcontainer/nsenter" // enters the namespaces before Go starts
	"golang.org/x/sys/unix"

	"corral/sandbox/waiter"
)

// The first arguments by which the binary knows its stage. libcontainer chose "init".
const (
	stageInit    = "init"
	stagePid1    = "sandbox"
	stageConfine = "sandbox-confine"
)

// Exit statuses.
const (
	failed    = 125 // of a stage that could not go on
	signalled = 128 // plus the signal's number, as in a shell
)

// Reenter must be the first thing that main does. It returns only if this
// process is not one of a sandbox's stages.
func Reenter() {
	if len(os.Args) != 2 {
		return
	}
	switch stage := os.Args[1]; {
	case stage == stageInit && os.Getenv("_LIBCONTAINER_INITPIPE") != "":
		initialize(inherited(fdControl))
		os.Exit(failed)
	case stage == stagePid1 && os.Getpid() == 1:
		os.Exit(pid1(inherited(fdControl)))
	case stage == stageConfine && waiter.Forked():
		launcher := inherited(fdStage)
		_ = reply(launcher, confine(launcher))
		os.Exit(failed)
	}
}

// initialize builds the tree and hands over to libcontainer, which enters it and
// becomes pid 1. The namespaces exist already. It returns only on failure.
func initialize(launcher channel) {
	runtime.LockOSThread()
	files, _, err := receive[tree](launcher)
	if err == nil {
		err = files.build()
	}
	if err != nil {
		_ = reply(launcher, err)
		return
	}
	go exitWithLauncher(launcher)
	libcontainer.Init()
}

// exitWithLauncher covers the time in which libcontainer waits on its FIFO,
// which it would do for ever after the launcher's SIGKILL.
func exitWithLauncher(launcher channel) {
	for {
		// With no events asked for, only a hang-up ends the wait.
		if n, _ := unix.Poll([]unix.PollFd{{Fd: int32(launcher.file.Fd())}}, -1); n > 0 {
			os.Exit(failed)
		}
	}
}
