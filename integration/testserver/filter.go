package main

import (
	"os"
	"os/exec"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A refusal fails a call with an error.
type refusal struct {
	call  uint32
	bits  uint32 // unless 0, only calls whose first argument has one of these are refused
	errno unix.Errno
}

// forbidden is what containers and old kernels refuse.
var forbidden = map[string][]refusal{
	"user-namespaces": {
		{call: unix.SYS_CLONE3, errno: unix.ENOSYS},
		{call: unix.SYS_CLONE, bits: unix.CLONE_NEWUSER, errno: unix.EPERM},
		{call: unix.SYS_UNSHARE, errno: unix.EPERM},
	},
	"landlock": {{call: unix.SYS_LANDLOCK_CREATE_RULESET, errno: unix.ENOSYS}},
}

// runBeneathListener runs a command beneath a seccomp listener, as WSL2 does.
func runBeneathListener(w words) (string, error) {
	if err := filter(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, nil); err != nil {
		return "", err
	}
	return runCommand(w)
}

// becomeForbidden takes a key of forbidden and a command, and becomes that command.
func becomeForbidden(w words) (string, error) {
	program, err := exec.LookPath(w.at(1))
	if err != nil {
		return "", err
	}
	if err := filter(0, forbidden[w.at(0)]); err != nil {
		return "", err
	}
	return "", unix.Exec(program, w[1:], os.Environ())
}

// The instructions of classic BPF that a refusal needs, and offsets in struct seccomp_data.
const (
	load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	ifEqual = unix.BPF_JMP | unix.BPF_K | unix.BPF_JEQ
	ifAnyOf = unix.BPF_JMP | unix.BPF_K | unix.BPF_JSET
	give    = unix.BPF_RET | unix.BPF_K

	callNumber    = 0
	firstArgument = 16
)

// code falls through for a call that is not refused. Jf is how many instructions a failed test skips.
func (r refusal) code() []unix.SockFilter {
	refuse := []unix.SockFilter{{Code: give, K: unix.SECCOMP_RET_ERRNO | uint32(r.errno)}}
	if r.bits != 0 {
		refuse = append([]unix.SockFilter{{Code: load, K: firstArgument}, {Code: ifAnyOf, K: r.bits, Jf: 1}}, refuse...)
	}
	return append([]unix.SockFilter{{Code: load, K: callNumber}, {Code: ifEqual, K: r.call, Jf: uint8(len(refuse))}}, refuse...)
}

// filter puts this thread, and what it starts, under seccomp.
func filter(flags uintptr, refusals []refusal) error {
	var code []unix.SockFilter
	for _, r := range refusals {
		code = append(code, r.code()...)
	}
	code = append(code, unix.SockFilter{Code: give, K: unix.SECCOMP_RET_ALLOW})
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}
