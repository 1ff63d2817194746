package filter

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// TestProgramsMatchRules interprets both embedded programs, so it catches a
// stale or miscompiled one without libseccomp or the other architecture.
func TestProgramsMatchRules(t *testing.T) {
	rules := map[string]Rule{}
	for _, rule := range Rules() {
		for name := range strings.FieldsSeq(rule.Calls) {
			if _, twice := rules[name]; twice || rule.Why == "" {
				t.Errorf("%s needs exactly one rule, with a reason", name)
			}
			rules[name] = rule
		}
	}
	for goarch, arch := range map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64} {
		run, names := interpreter(t, goarch), callNames(t, goarch)
		for number := range uint32(1024) {
			rule, ok := rules[names[number]]
			if !ok {
				rule.Errno = unix.ENOSYS
			}
			for _, args := range samples(rule) {
				if got, want := run(arch, number, args), verdict(rule, args); got != want {
					t.Fatalf("%s: call %d (%s) with %#x gives %#x, want %#x; run go generate", goarch, number, names[number], args, got, want)
				}
			}
			const x32 = 0x40000000
			for _, foreign := range [][2]uint32{{unix.AUDIT_ARCH_I386, number}, {unix.AUDIT_ARCH_ARM, number}, {arch, number | x32}} {
				if got := run(foreign[0], foreign[1], [4]uint64{}); got != verdict(Rule{Errno: unix.ENOSYS}, [4]uint64{}) {
					t.Fatalf("%s: foreign call %#x gives %#x", goarch, foreign, got)
				}
			}
		}
	}
}

func verdict(rule Rule, args [4]uint64) int {
	errno := rule.Errno
	if rule.When != nil && !slices.ContainsFunc(rule.When, func(p Pattern) bool {
		for i, bits := range p {
			if uint32(args[i])&bits.Mask != bits.Value {
				return false
			}
		}
		return true
	}) {
		errno = rule.Else
	}
	if errno == 0 {
		return unix.SECCOMP_RET_ALLOW
	}
	return unix.SECCOMP_RET_ERRNO | int(errno)
}

// samples returns each pattern's arguments with every single bit flipped, both
// as they are and with noise in the bits that the pattern ignores.
func samples(rule Rule) [][4]uint64 {
	all, random := [][4]uint64{{}}, rand.New(rand.NewPCG(1, 1))
	for _, p := range rule.When {
		for bit := range 4 * 64 {
			var exact, noisy [4]uint64
			for i, bits := range p {
				exact[i] = uint64(bits.Value)
			}
			exact[bit/64] ^= 1 << (bit % 64)
			for i, bits := range p {
				noisy[i] = exact[i] | random.Uint64()&^uint64(bits.Mask)
			}
			all = append(all, exact, noisy)
		}
	}
	return all
}

func interpreter(t *testing.T, goarch string) func(arch, number uint32, args [4]uint64) int {
	code, err := programs.ReadFile(goarch + ".bpf")
	must(t, err)
	raw := make([]bpf.RawInstruction, len(code)/unix.SizeofSockFilter)
	_, err = binary.Decode(code, binary.LittleEndian, raw)
	must(t, err)
	instructions, _ := bpf.Disassemble(raw)
	vm, err := bpf.NewVM(instructions)
	must(t, err)
	return func(arch, number uint32, args [4]uint64) int {
		// This is struct seccomp_data. The VM loads each word in network order.
		words := []uint32{number, arch, 0, 0}
		for _, arg := range args {
			words = append(words, uint32(arg), uint32(arg>>32))
		}
		data, err := binary.Append(nil, binary.BigEndian, words)
		must(t, err)
		result, err := vm.Run(data)
		must(t, err)
		return result
	}
}

// callNames reads x/sys's table, a source that is independent of libseccomp.
func callNames(t *testing.T, goarch string) map[uint32]string {
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "golang.org/x/sys/unix").Output()
	must(t, err)
	source, err := os.ReadFile(strings.TrimSpace(string(dir)) + "/zsysnum_linux_" + goarch + ".go")
	must(t, err)
	names := map[uint32]string{}
	for _, m := range regexp.MustCompile(`SYS_(\w+) += (\d+)`).FindAllStringSubmatch(string(source), -1) {
		number, err := strconv.Atoi(m[2])
		must(t, err)
		names[uint32(number)] = strings.ToLower(m[1])
	}
	return names
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
