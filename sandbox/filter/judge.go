package filter

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A Call is the kernel's struct seccomp_data.
type Call struct {
	Number, Arch uint32
	IP           uint64
	Args         [6]uint64
}

// A Judge returns what the unobserved filter gives for a call: 0 if it lets it through.
type Judge func(*Call) unix.Errno

// NewJudge interprets the very program that Install loads.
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
	if err != nil {
		return nil, err
	}
	return func(c *Call) unix.Errno {
		verdict, _ := machine.Run(c.words()) // a failure gives 0, which allows nothing
		switch verdict &^ unix.SECCOMP_RET_DATA {
		case unix.SECCOMP_RET_ALLOW:
			return 0
		case unix.SECCOMP_RET_ERRNO:
			return unix.Errno(verdict & unix.SECCOMP_RET_DATA)
		}
		return unix.ENOSYS
	}, nil
}

// words returns the call for the interpreter, which reads each 32-bit word as a network has it.
func (c *Call) words() []byte {
	order := binary.BigEndian
	data := make([]byte, 0, dataSize)
	data = order.AppendUint32(data, c.Number)
	data = order.AppendUint32(data, c.Arch)
	data = order.AppendUint64(data, 0) // no rule reads the instruction pointer
	for _, arg := range c.Args {
		data = order.AppendUint32(data, uint32(arg))
		data = order.AppendUint32(data, uint32(arg>>32))
	}
	return data
}

// A Refusal is a call that may get EPERM, and the reason of its rule.
type Refusal struct{ Name, Why string }

// Refusals returns them all, by number.
func Refusals() map[uint32]Refusal {
	reasons := map[string]string{}
	for _, rule := range Rules() {
		for name := range strings.FieldsSeq(rule.Calls) {
			reasons[name] = rule.Why
		}
	}
	refusals := map[uint32]Refusal{}
	names, _ := programs.ReadFile(runtime.GOARCH + ".txt") // NewJudge reports a foreign architecture
	for line := range strings.Lines(string(names)) {
		var number uint32
		var name string
		_, _ = fmt.Sscan(line, &number, &name) // generated
		refusals[number] = Refusal{Name: name, Why: reasons[name]}
	}
	return refusals
}
