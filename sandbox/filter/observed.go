package filter

import (
	"golang.org/x/sys/unix"
)

// A Watch names a call that a listener is to hear of, when the low half of argument Arg
// passes Test against Value. Of several watches for one call, any is enough.
type Watch struct {
	Number uint32
	Arg    int
	Test   Test
	Value  uint32
}

// A Test compares an argument with a value.
type Test uint8

// The tests of a Watch.
const (
	Always Test = iota
	Equals
	HasAnyBit
	HasNoBit
)

// InstallObserved is Install with a listener, which hears of the watched calls and
// of those refused with EPERM. The kernel tells a listener nothing of a call that
// another filter refuses, so the two must be one program. Such a call waits for
// the listener, who must answer as Judge says; with no listener it fails.
func InstallObserved(watches []Watch) (listener int, err error) {
	code, err := observed(watches)
	if err != nil {
		return -1, err
	}
	// Once the listener has the call, no signal but a fatal one interrupts it.
	return load(code, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
}

// The offsets in struct seccomp_data.
const (
	argsOffset = 16
	dataSize   = 64
)

// The instructions that watching needs.
const (
	loadWord = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
	ifEqual  = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
	ifAnySet = unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
	give     = unix.BPF_RET | unix.BPF_K
)

func observed(watches []Watch) ([]unix.SockFilter, error) {
	base, err := program()
	if err != nil {
		return nil, err
	}
	for i, op := range base {
		if op.Code == give && op.K == unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM) {
			base[i].K = unix.SECCOMP_RET_USER_NOTIF
		}
	}
	code := []unix.SockFilter{{Code: loadWord}}
	for _, w := range watches {
		then := w.instructions()
		code = append(code, unix.SockFilter{Code: ifEqual, K: w.Number, Jf: uint8(len(then))})
		code = append(code, then...)
	}
	return append(code, base...), nil
}

// instructions notify the listener, or end with the call's number loaded again.
func (w Watch) instructions() []unix.SockFilter {
	notify := unix.SockFilter{Code: give, K: unix.SECCOMP_RET_USER_NOTIF}
	var test unix.SockFilter
	switch w.Test {
	case Always:
		return []unix.SockFilter{notify}
	case Equals:
		test = unix.SockFilter{Code: ifEqual, K: w.Value, Jf: 1}
	case HasAnyBit:
		test = unix.SockFilter{Code: ifAnySet, K: w.Value, Jf: 1}
	case HasNoBit:
		test = unix.SockFilter{Code: ifAnySet, K: w.Value, Jt: 1}
	}
	loadArgument := unix.SockFilter{Code: loadWord, K: uint32(argsOffset + 8*w.Arg)}
	loadNumber := unix.SockFilter{Code: loadWord}
	return []unix.SockFilter{loadArgument, test, notify, loadNumber}
}
