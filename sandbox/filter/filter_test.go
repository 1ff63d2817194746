package filter

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// inSubprocess reruns the test in a process of its own, as a filter is for good.
// It reports whether this is that process.
func inSubprocess(t *testing.T) bool {
	if os.Getenv("FILTER_TEST_CHILD") != "" {
		runtime.LockOSThread()
		must(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		return true
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Dir = append(os.Environ(), "FILTER_TEST_CHILD=1"), t.TempDir()
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	must(t, err)
	return false
}

func TestErrnos(t *testing.T) {
	if !inSubprocess(t) {
		return
	}
	file, err := unix.Open("file", unix.O_CREAT|unix.O_RDWR, 0o600)
	must(t, err)
	fd, pid := uintptr(file), uintptr(os.Getpid())
	raw := func(number uintptr, args ...uintptr) func() error {
		a := append(args, 0, 0, 0, 0)
		return func() error {
			if _, _, errno := unix.Syscall6(number, a[0], a[1], a[2], a[3], 0, 0); errno != 0 {
				return errno
			}
			return nil
		}
	}
	open := func(path string, flags int, mode uint32) func() error {
		return func() error { _, err := unix.Open(path, flags, mode); return err }
	}
	start := func(attr syscall.SysProcAttr) func() error {
		return func() error { cmd := exec.Command("true"); cmd.SysProcAttr = &attr; return cmd.Run() }
	}
	// Where a call would do harm, its arguments make the kernel reject it.
	probes := []struct {
		name string
		call func() error
		want error
	}{
		{"fork", start(syscall.SysProcAttr{}), nil},
		{"clone NEWUSER", start(syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}), unix.EPERM},
		{"unshare NEWUSER", start(syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWUSER}), unix.EPERM},
		{"unshare FS", raw(unix.SYS_UNSHARE, unix.CLONE_FS), nil},
		{"clone3", raw(unix.SYS_CLONE3), unix.ENOSYS},
		{"openat2", raw(unix.SYS_OPENAT2), unix.ENOSYS},
		{"io_uring", raw(unix.SYS_IO_URING_SETUP), unix.ENOSYS},
		{"splice", raw(unix.SYS_SPLICE), unix.EINVAL},
		{"sendfile", raw(unix.SYS_SENDFILE, fd, fd), unix.EINVAL},
		{"setns", raw(unix.SYS_SETNS, fd), unix.EPERM},
		{"mount", raw(unix.SYS_MOUNT), unix.EPERM},
		{"open_tree", raw(unix.SYS_OPEN_TREE), unix.EPERM},
		{"ptrace", raw(unix.SYS_PTRACE, unix.PTRACE_PEEKDATA, pid), unix.EPERM},
		{"process_vm_readv", raw(unix.SYS_PROCESS_VM_READV, pid), unix.EPERM},
		{"kcmp", raw(unix.SYS_KCMP, pid, pid, 1), unix.EPERM},
		{"bpf", raw(unix.SYS_BPF), unix.EPERM},
		{"keyctl", raw(unix.SYS_KEYCTL, unix.KEYCTL_CAPABILITIES), unix.EPERM},
		{"userfaultfd", raw(unix.SYS_USERFAULTFD, 1), unix.EPERM},
		{"perf", raw(unix.SYS_PERF_EVENT_OPEN), unix.EPERM},
		{"TIOCSTI", raw(unix.SYS_IOCTL, fd, unix.TIOCSTI), unix.EPERM},
		{"TIOCSTI, high bits", raw(unix.SYS_IOCTL, fd, 1<<32|unix.TIOCSTI), unix.EPERM},
		{"TIOCLINUX", raw(unix.SYS_IOCTL, fd, unix.TIOCLINUX), unix.EPERM},
		{"TCGETS", raw(unix.SYS_IOCTL, fd, unix.TCGETS), unix.ENOTTY},
		{"unix", raw(unix.SYS_SOCKET, unix.AF_UNIX, unix.SOCK_STREAM), nil},
		{"inet", raw(unix.SYS_SOCKET, unix.AF_INET, unix.SOCK_STREAM), nil},
		{"route netlink", raw(unix.SYS_SOCKET, unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_ROUTE), nil},
		{"other netlink", raw(unix.SYS_SOCKET, unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_USERSOCK), unix.EPERM},
		{"vsock", raw(unix.SYS_SOCKET, unix.AF_VSOCK, unix.SOCK_STREAM), unix.EPERM},
		{"vsock pair", raw(unix.SYS_SOCKETPAIR, unix.AF_VSOCK, unix.SOCK_STREAM), unix.EPERM},
		{"fchmod setuid", raw(unix.SYS_FCHMOD, fd, 0o4600), unix.EPERM},
		{"chmod setgid", func() error { return unix.Chmod("file", 0o2600) }, unix.EPERM},
		{"chmod sticky", func() error { return unix.Chmod("file", 0o1600) }, nil},
		{"create setuid", open("new", unix.O_CREAT, 0o4600), unix.EPERM},
		{"tmpfile setgid", open(".", unix.O_TMPFILE|unix.O_RDWR, 0o2600), unix.EPERM},
		{"open, stray mode", open(".", unix.O_DIRECTORY, 0o6777), nil},
		{"mknod setuid", func() error { return unix.Mknod("node", unix.S_IFREG|0o4600, 0) }, unix.EPERM},
		{"own filter", Install, nil},
	}
	for _, p := range probes {
		if p.want != nil {
			t.Logf("%s without the filter: %v", p.name, p.call())
		}
	}
	must(t, unix.Chmod("file", 0o4600))
	must(t, Install())
	for _, p := range probes {
		if err := p.call(); !errors.Is(err, p.want) {
			t.Errorf("%s: got %v, want %v", p.name, err, p.want)
		}
	}
}

func TestInstalledRuntimesStart(t *testing.T) {
	if !inSubprocess(t) {
		return
	}
	commands := slices.DeleteFunc([][]string{
		{"node", "-e", "os.networkInterfaces(); child_process.execSync('true')"},
		{"python3", "-c", "import asyncio, os; asyncio.run(asyncio.to_thread(os.system, 'true'))"},
		{"node", "-e", "fs.copyFileSync('/bin/sh', 'by-node')"},
		{"python3", "-c", "import filecmp, shutil; assert filecmp.cmp('/bin/sh', shutil.copy('/bin/sh', 'by-python'))"},
		{"java", "-version"},
		{"git", "init", "repository"},
		{"go", "version"},
	}, func(words []string) bool { return exec.Command(words[0], words[1:]...).Run() != nil })
	must(t, Install())
	for _, words := range commands {
		if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", words[0], err, out)
		}
	}
}
