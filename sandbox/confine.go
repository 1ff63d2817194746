package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"corral/sandbox/filter"
	"corral/sandbox/hint"
	"corral/sandbox/observe"
)

// confine takes away all that the command must not have, then becomes it.
// It returns only on failure.
func confine(launcher channel) error {
	// Capabilities and filters belong to a thread, and exec keeps this one.
	runtime.LockOSThread()
	c, cgroup, err := receive[command](launcher)
	if err != nil {
		return err
	}
	if len(cgroup) == 1 {
		if _, err := cgroup[0].WriteString("0"); err != nil {
			return fmt.Errorf("joining the cgroup: %w", err)
		}
		c.Limits = Limits{}
	}
	env := texts(c.Env)
	if err := os.Chdir(c.Dir); err != nil {
		return hint.For(err).Hint("set cwd to a folder that is granted")
	}
	program, err := lookPath(c.Program, env)
	if err != nil {
		return err
	}
	// Only at the exec does the command's environment apply: LD_PRELOAD reaches no stage of ours.
	call, err := prepareExec(program, texts(c.Args), env)
	if err != nil {
		return cannotRun(program, err)
	}
	// Every descriptor of ours closes at the exec, which also tells the launcher that it worked.
	if err := unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return err
	}
	// A core dump would go to a handler outside.
	if err := unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}); err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	if err := restrictFiles(c.Rules); err != nil {
		return fmt.Errorf("applying Landlock: %w", err)
	}
	if err := installFilter(launcher, c); err != nil {
		return fmt.Errorf("applying seccomp: %w", err)
	}
	// From here to the exec nothing may be allocated: this process can be over the limits already.
	if err := c.Limits.apply(); err != nil {
		return fmt.Errorf("applying the limits: %w", err)
	}
	return cannotRun(program, call.run())
}

func cannotRun(program string, cause error) error {
	return hint.Errorf("cannot run %q in the sandbox: %w", program, cause).
		Hint("a program outside the system's folders, and its interpreter, must be named in command or files.programs")
}

// An execCall is an execve whose arguments are laid out already, so that it needs no memory. unix.Exec allocates.
type execCall struct {
	program   *byte
	args, env []*byte
}

func prepareExec(program string, args, env []string) (execCall, error) {
	// Go raises its limit on open files as it starts, and puts the user's back only in Exec, even one that fails.
	_ = unix.Exec("", nil, nil)
	var call execCall
	var errs [3]error
	call.program, errs[0] = syscall.BytePtrFromString(program)
	call.args, errs[1] = syscall.SlicePtrFromStrings(args)
	call.env, errs[2] = syscall.SlicePtrFromStrings(env)
	return call, cmp.Or(errs[:]...)
}

// run returns only on failure.
func (c execCall) run() unix.Errno {
	_, _, errno := unix.RawSyscall(unix.SYS_EXECVE,
		uintptr(unsafe.Pointer(c.program)), uintptr(unsafe.Pointer(&c.args[0])), uintptr(unsafe.Pointer(&c.env[0])))
	return errno
}

func lookPath(program string, env []string) (string, error) {
	for _, variable := range env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			_ = os.Setenv("PATH", path)
		}
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return "", cannotRun(program, errors.Unwrap(err))
	}
	return path, nil
}

// dropCapabilities empties every set. With no bounding set, not even uid 0
// gains anything at an exec.
func dropCapabilities() error {
	for c := uintptr(0); ; c++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) {
			break // past the kernel's last
		}
		if err != nil {
			return err
		}
	}
	var none [2]unix.CapUserData
	return errors.Join(
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
}

// installFilter loads seccomp on this thread and hands the launcher a listener,
// if it wants one and the kernel has one to give. The rules are the same either way.
func installFilter(launcher channel, c command) error {
	if c.Observe {
		listener, err := filter.InstallObserved(observe.Watches(c.Lookups))
		if err == nil {
			return reply(launcher, nil, os.NewFile(uintptr(listener), "listener"))
		}
		if !errors.Is(err, unix.EBUSY) { // a chain of filters can have one listener
			return err
		}
	}
	return filter.Install()
}

func texts(list [][]byte) (out []string) {
	for _, b := range list {
		out = append(out, string(b))
	}
	return out
}

func raw(list []string) (out [][]byte) {
	for _, s := range list {
		out = append(out, []byte(s))
	}
	return out
}
