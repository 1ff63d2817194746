package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// try does one act, and returns what it learned.
func try(act string, args []string) (string, error) {
	arg := func(i int) string { return append(args, "", "", "")[i] }
	number := func(i int) int { n, _ := strconv.ParseInt(arg(i), 0, 64); return int(n) }
	switch act {
	case "read":
		text, err := os.ReadFile(arg(0))
		return string(text), err
	case "exists":
		_, err := os.Stat(arg(0))
		return strconv.FormatBool(err == nil), nil
	case "save": // as an editor does
		if err := os.WriteFile(arg(0)+".tmp", []byte(arg(1)), 0o600); err != nil {
			return "", err
		}
		return "ok", os.Rename(arg(0)+".tmp", arg(0))
	case "list":
		entries, err := os.ReadDir(arg(0))
		var names []string
		for _, e := range entries {
			names = append(names, e.Name())
		}
		return strings.Join(names, " "), err
	case "write":
		return "ok", os.WriteFile(arg(0), []byte(arg(1)), 0o600)
	case "open-for-writing":
		_, err := unix.Open(arg(0), unix.O_WRONLY, 0)
		return "ok", err
	case "truncate":
		return "ok", os.Truncate(arg(0), 0)
	case "chmod":
		return "ok", unix.Chmod(arg(0), uint32(number(1)))
	case "mkdir":
		return "ok", os.Mkdir(arg(0), 0o700)
	case "remove":
		return "ok", os.Remove(arg(0))
	case "rename":
		return "ok", os.Rename(arg(0), arg(1))
	case "link":
		return "ok", os.Link(arg(0), arg(1))
	case "symlink":
		return "ok", os.Symlink(arg(0), arg(1))
	case "run":
		out, err := exec.Command(arg(0), args[1:]...).CombinedOutput()
		return string(out), err
	case "connect": // network and address
		conn, err := net.DialTimeout(arg(0), arg(1), 10*time.Second)
		if err != nil {
			return "", err
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(10 * time.Second))
		text, err := io.ReadAll(conn)
		return string(text), err
	case "converse":
		return converse(arg(0), arg(1), arg(2))
	case "get":
		return get(arg(0), number(1))
	case "crowd":
		return "ok", crowd(arg(0), number(1))
	case "own-socket":
		if _, err := net.Listen("unix", arg(0)); err != nil {
			return "", err
		}
		_, err := net.Dial("unix", arg(0))
		return "ok", err
	case "signal":
		return "ok", unix.Kill(number(0), unix.Signal(number(1)))
	case "shm":
		_, err := unix.SysvShmGet(number(0), 0, 0)
		return "ok", err
	case "flood": // looks at a path so many times, and makes as many folders with a prefix
		for i := range number(1) {
			_ = unix.Access(arg(0), unix.F_OK)
			if arg(2) != "" {
				_ = unix.Mkdir(arg(2)+strconv.Itoa(i), 0o700)
			}
		}
		return "ok", nil
	case "listener": // runs a command beneath a seccomp listener, as WSL2 does
		if err := filter(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, nil); err != nil {
			return "", err
		}
		return try("run", args)
	case "forbid": // becomes a command that is refused something, as in a container
		program, err := exec.LookPath(arg(1))
		if err := errors.Join(err, filter(0, forbidden[arg(0)])); err != nil {
			return "", err
		}
		return "", unix.Exec(program, args[1:], os.Environ())
	case "allocate": // MiB
		return fmt.Sprint(len(bytes.Repeat([]byte{1}, number(0)<<20))), nil
	case "daemon": // a child that leaves the session and ignores its parent's end
		cmd := exec.Command("sleep", arg(0))
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		return "ok", cmd.Start()
	case "syscall":
		runtime.LockOSThread()
		if call := syscalls[arg(0)]; call != nil {
			return "ok", call()
		}
	}
	return "", fmt.Errorf("no such act: %s %q", act, args)
}

// syscalls are calls that any user may make outside, and no server inside.
var syscalls = map[string]func() error{
	"user-namespace": func() error { return child(&syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}) },
	"ptrace": func() error {
		cmd := exec.Command("/bin/true")
		cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
		return cmd.Start()
	},
	"keyring": func() error {
		_, err := unix.KeyctlGetKeyringID(unix.KEY_SPEC_THREAD_KEYRING, true)
		return err
	},
	"netlink-uevent": func() error {
		_, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_KOBJECT_UEVENT)
		return err
	},
	"process-memory": func() error {
		buffer := []byte{0}
		_, err := unix.ProcessVMReadv(os.Getpid(), []unix.Iovec{{Base: &buffer[0]}}, []unix.RemoteIovec{{}}, 0)
		return err
	},
	"setuid-file": func() error {
		f, err := os.CreateTemp("", "setuid")
		if err != nil {
			return err
		}
		return errors.Join(unix.Fchmod(int(f.Fd()), 0o4700), os.Remove(f.Name()))
	},
}

func child(attr *syscall.SysProcAttr) error {
	cmd := exec.Command("/bin/true")
	cmd.SysProcAttr = attr
	return cmd.Run()
}
