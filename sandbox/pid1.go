package sandbox

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"corral/sandbox/egress"
	"corral/sandbox/waiter"
)

// pid1 returns the exit status of the confining stage, which becomes the command. When pid 1
// ends, for any reason, the kernel kills everything in the namespace.
func pid1(launcher channel) int {
	// The child waits for the launcher, which waits for our reply: nothing hostile runs before that.
	child, sockets, err := setUp()
	if err != nil {
		_ = reply(launcher, err)
		return failed
	}
	if reply(launcher, nil, sockets...) != nil {
		return failed
	}
	go obey(launcher, child)
	return reap(child)
}

func setUp() (child int, sockets []*os.File, err error) {
	varyPids()
	// Early, or the child would inherit the ignored signals, and its ids could not be written to /proc.
	pidPipe, err := startConfiningStage()
	if err != nil {
		return 0, nil, fmt.Errorf("nested user namespace: %w", err)
	}
	defer pidPipe.Close()
	if err := leaveDescriptors(); err != nil {
		return 0, nil, err
	}
	// Before Landlock ABI 6 the command can signal us. Orders come by socket.
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, nil, err
	}
	if err := sealProc(); err != nil {
		return 0, nil, fmt.Errorf("making /proc read-only: %w", err)
	}
	sockets, err = egress.Prepare()
	if err != nil {
		return 0, nil, err
	}
	if _, err := fmt.Fscan(pidPipe, &child); err != nil {
		return 0, nil, fmt.Errorf("the confining stage did not start: %w", err)
	}
	return child, sockets, nil
}

// sealProc makes /proc read-only: root owns its files, and could change their modes with no capability.
// The kernel refuses while anyone writes there. A read does that for a moment, to set the file's
// access time, and the confining stage reads there as it starts.
func sealProc() (err error) {
	const tries, pause = 1000, time.Millisecond
	for range tries {
		err = unix.MountSetattr(unix.AT_FDCWD, "/proc", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		if !errors.Is(err, unix.EBUSY) {
			break
		}
		time.Sleep(pause)
	}
	return err
}

// varyPids makes the next pid a random one. With the same pid in every run, a server would take
// the lock file of another run for its own. The setting is that of our pid namespace alone.
func varyPids() {
	const reserved = 300 // the kernel wraps round to this
	limit, _ := strconv.Atoi(kernelText("/proc/sys/kernel/pid_max"))
	last := reserved + rand.IntN(max(limit/2, 1))
	// A kernel without CONFIG_CHECKPOINT_RESTORE has no such file, and counts on from 1.
	_ = os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(last)), 0)
}

// startConfiningStage starts it below a parent (package waiter), in a session and a user namespace of its own.
// There it has the user's ids again, and no power over the namespaces that libcontainer made.
// The stage writes its pid to the pipe that is returned.
func startConfiningStage() (pidPipe *os.File, err error) {
	uids, err := reversedMap("/proc/self/uid_map")
	if err != nil {
		return nil, err
	}
	gids, err := reversedMap("/proc/self/gid_map")
	if err != nil {
		return nil, err
	}
	ruleset, err := signalRuleset()
	if err != nil {
		return nil, err
	}
	defer unix.Close(ruleset)
	pidPipe, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	_, err = syscall.ForkExec("/proc/self/exe", []string{os.Args[0], stageConfine}, &syscall.ProcAttr{
		// Nothing else may run between its rlimits and its exec: a new thread or the collector could crash it there.
		Env:   []string{"GOMAXPROCS=1", "GOGC=off", waiter.Variable},
		Files: []uintptr{0, 1, 2, waiter.FdRuleset: uintptr(ruleset), waiter.FdPid: theirs.Fd(), fdStage: fdStage},
		Sys: &syscall.SysProcAttr{
			Setsid:      true,
			Cloneflags:  unix.CLONE_NEWUSER,
			UidMappings: uids,
			GidMappings: gids,
			AmbientCaps: []uintptr{unix.CAP_SETPCAP}, // to empty its bounding set
		},
	})
	return pidPipe, err
}

// reversedMap returns the map that gives a child the id which pid 1's zero stands for outside.
func reversedMap(path string) ([]syscall.SysProcIDMap, error) {
	ours, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var inside, outside int
	if _, err := fmt.Sscan(string(ours), &inside, &outside); err != nil {
		return nil, err
	}
	return []syscall.SysProcIDMap{{ContainerID: outside, HostID: inside, Size: 1}}, nil
}

// leaveDescriptors closes all but the launcher's channel, so that the command's ends are the only ones.
func leaveDescriptors() error {
	closeAll(os.Stdin, os.Stdout)
	_ = unix.Close(fdBinary)
	_ = unix.Close(fdStage)
	// The command can fill its stderr. If we crashed into that, we would hang, and so outlive the launcher.
	null, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer null.Close()
	return unix.Dup3(int(null.Fd()), unix.Stderr, 0)
}

// reap collects the namespace's orphans until child is one of them and has ended, and returns its exit status.
func reap(child int) int {
	for {
		var status unix.WaitStatus
		if pid, _ := unix.Wait4(-1, &status, 0, nil); pid != child {
			continue
		}
		if status.Signaled() {
			return signalled + int(status.Signal())
		}
		return status.ExitStatus()
	}
}

// obey serves the launcher, and ends the sandbox when the launcher has gone.
func obey(launcher channel, child int) {
	const lowestPriority = 19
	for {
		o, _, err := receive[order](launcher)
		switch {
		case err != nil:
			os.Exit(failed)
		case o.Signal != 0:
			_ = unix.Kill(-child, o.Signal)
		case o.Yield:
			_ = unix.Setpriority(unix.PRIO_USER, 0, lowestPriority) // which stops at the pid namespace
		case o.Socket != 0:
			socket, err := newSocket(o.Socket)
			_ = reply(launcher, err, socket)
		default:
			listener, err := egress.Listen(o.Listen)
			_ = reply(launcher, err, listener)
		}
	}
}
