// Package filter holds the syscall allowlist and loads it.
//
// [Rules] is the policy. `go generate` compiles it with libseccomp, and the
// result is embedded, so neither building nor running needs that library. The
// filter returns errors and never kills. It sees numbers only, and must not know
// of paths or hosts: those are for the mounts, Landlock and the network namespace.
package filter

//go:generate go run -tags generate ./compile

import (
	"embed"
	"runtime"
	"unsafe"

	"corral/sandbox/hint"

	"golang.org/x/sys/unix"
)

//go:embed *.bpf *.txt
var programs embed.FS

func program() ([]unix.SockFilter, error) {
	code, err := programs.ReadFile(runtime.GOARCH + ".bpf")
	if err != nil {
		return nil, hint.Errorf("there is no syscall filter for %s", runtime.GOARCH).
			Hint("run corral on amd64 or arm64")
	}
	return unsafe.Slice((*unix.SockFilter)(unsafe.Pointer(&code[0])), len(code)/unix.SizeofSockFilter), nil
}

// Install loads the filter, for good, on the calling thread and all that it
// starts. The caller has locked the thread and set no_new_privs.
func Install() error {
	code, err := program()
	if err != nil {
		return err
	}
	_, err = load(code, 0)
	return err
}

func load(code []unix.SockFilter, flags uintptr) (int, error) {
	header := unix.SockFprog{Len: uint16(len(code)), Filter: &code[0]}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return -1, hint.Errorf("cannot load the syscall filter: %w", errno).
			Hint("corral needs a kernel built with CONFIG_SECCOMP_FILTER")
	}
	return int(result), nil
}
