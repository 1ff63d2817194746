package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func runCommand(w words) (string, error) {
	out, err := exec.Command(w.at(0), w[1:]...).CombinedOutput()
	return string(out), err
}

// daemon starts a child that leaves the session and ignores its parent's end.
func daemon(seconds string) error {
	cmd := exec.Command("sleep", seconds)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// sharedMemory looks up the System V segment with a key.
func sharedMemory(w words) (string, error) {
	_, err := unix.SysvShmGet(w.number(0), 0, 0)
	return ok(err)
}

// allocate fills so many MiB.
func allocate(w words) (string, error) {
	filled := bytes.Repeat([]byte{1}, w.number(0)<<20)
	return strconv.Itoa(len(filled)), nil
}

func makeSyscall(w words) (string, error) {
	call, known := syscalls[w.at(0)]
	if !known {
		return "", noSuchAct("syscall", w)
	}
	runtime.LockOSThread()
	return ok(call())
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
