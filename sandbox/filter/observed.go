package filter

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/net/bpf"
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
	return append(code, base...), err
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

// A Call is the kernel's struct seccomp_data.
type Call struct {
	Number, Arch uint32
	IP           uint64
	Args         [6]uint64
}

// A Judge returns what the unobserved filter gives for a call: 0 if it lets it through.
type Judge func(*Call) unix.Errno

// NewJudge interprets the very program that Install loads. It is for one goroutine.
func NewJudge() (Judge, error) {
	code, err := program()
	if err != nil {
		return nil, err
	}
	instructions := make([]bpf.Instruction, len(code))
	for i, op := range code {
		instructions[i] = bpf.RawInstruction{Op: op.Code, Jt: op.Jt, Jf: op.Jf, K: op.K}.Disassemble()
	}
	machine, err := bpf.NewVM(instructions)
	buffer := make([]byte, dataSize)
	return func(c *Call) unix.Errno {
		// The interpreter reads words as a network has them.
		order := binary.BigEndian
		data := order.AppendUint64(order.AppendUint32(order.AppendUint32(buffer[:0], c.Number), c.Arch), 0)
		for _, arg := range c.Args {
			data = order.AppendUint32(order.AppendUint32(data, uint32(arg)), uint32(arg>>32))
		}
		switch verdict, _ := machine.Run(data); verdict &^ unix.SECCOMP_RET_DATA {
		case unix.SECCOMP_RET_ALLOW:
			return 0
		case unix.SECCOMP_RET_ERRNO:
			return unix.Errno(verdict & unix.SECCOMP_RET_DATA)
		}
		return unix.ENOSYS
	}, err
}

// Refusals returns the name and the reason of each call that may get EPERM, by number.
func Refusals() map[uint32][2]string {
	refusals, rules := map[uint32][2]string{}, Rules()
	names, _ := programs.ReadFile(runtime.GOARCH + ".txt") // NewJudge reports a foreign architecture
	for line := range strings.Lines(string(names)) {
		var number uint32
		var name string
		_, _ = fmt.Sscan(line, &number, &name) // generated
		i := slices.IndexFunc(rules, func(r Rule) bool { return slices.Contains(strings.Fields(r.Calls), name) })
		refusals[number] = [2]string{name, rules[i].Why}
	}
	return refusals
}
