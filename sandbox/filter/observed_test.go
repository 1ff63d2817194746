package filter

import (
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestJudgeAgreesWithTheRules(t *testing.T) {
	judge, err := NewJudge()
	if err != nil {
		t.Fatal(err)
	}
	arch := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	numbers, refusals, r := map[string]uint32{}, Refusals(), rand.New(rand.NewPCG(1, 1))
	for number, name := range callNames(t, runtime.GOARCH) {
		numbers[name] = number
	}
	for _, rule := range Rules() {
		for name := range strings.FieldsSeq(rule.Calls) {
			number, exists := numbers[name]
			for _, args := range samples(rule) {
				call := Call{Number: number, Arch: arch, IP: r.Uint64()}
				copy(call.Args[:], args[:])
				got := judge(&call)
				if exists && verdict(Rule{Errno: got}, args) != verdict(rule, args) {
					t.Fatalf("%s with %#x gives %v", name, args, got)
				}
				if exists && got == unix.EPERM && refusals[number].Name != name {
					t.Fatalf("%s is refused and has no name", name)
				}
				if call.Arch = unix.AUDIT_ARCH_I386; judge(&call) != unix.ENOSYS {
					t.Fatalf("%s of a foreign ABI is let through", name)
				}
			}
		}
	}
}
