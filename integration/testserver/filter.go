package main

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A refusal fails a call with an error, if its first argument has one of some bits or there are none.
type refusal struct {
	call, bits uint32
	errno      unix.Errno
}

var forbidden = map[string][]refusal{
	"user-namespaces": {{unix.SYS_CLONE3, 0, unix.ENOSYS}, {unix.SYS_CLONE, unix.CLONE_NEWUSER, unix.EPERM}, {unix.SYS_UNSHARE, 0, unix.EPERM}},
	"landlock":        {{unix.SYS_LANDLOCK_CREATE_RULESET, 0, unix.ENOSYS}},
}

// filter puts this thread, and what it starts, under seccomp.
func filter(flags uintptr, refusals []refusal) error {
	const load, jump, give = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	var code []unix.SockFilter
	for _, r := range refusals {
		test := unix.SockFilter{Code: jump | unix.BPF_JSET, K: r.bits, Jf: 1}
		if r.bits == 0 {
			test.Jf = 0
		}
		code = append(code, unix.SockFilter{Code: load}, unix.SockFilter{Code: jump | unix.BPF_JEQ, K: r.call, Jf: 3},
			unix.SockFilter{Code: load, K: 16}, test, unix.SockFilter{Code: give, K: unix.SECCOMP_RET_ERRNO | uint32(r.errno)})
	}
	code = append(code, unix.SockFilter{Code: give, K: unix.SECCOMP_RET_ALLOW})
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	program := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
