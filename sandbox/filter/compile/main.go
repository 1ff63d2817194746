//go:build generate

// Compile turns filter.Rules into a program for each architecture, and a list
// of the calls that it may refuse. It needs the headers
// of a libseccomp that knows the calls of Linux 6.7.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	seccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/sys/unix"

	"corral/sandbox/filter"
)

func main() {
	if err := errors.Join(compile(seccomp.ArchAMD64, "amd64"), compile(seccomp.ArchARM64, "arm64")); err != nil {
		log.Fatal(err)
	}
}

func compile(arch seccomp.ScmpArch, path string) error {
	const binaryTree = 2
	f, err := seccomp.NewFilter(action(unix.ENOSYS))
	if err != nil {
		return err
	}
	defer f.Release()
	if err := errors.Join(f.RemoveArch(seccomp.ArchNative), f.AddArch(arch),
		f.SetBadArchAction(action(unix.ENOSYS)), f.SetOptimize(binaryTree)); err != nil {
		return err
	}
	var names []byte
	for _, rule := range filter.Rules() {
		for name := range strings.FieldsSeq(rule.Calls) {
			if err := addCall(f, arch, name, rule); err != nil {
				return fmt.Errorf("%s: call %q: %w", path, name, err)
			}
			mayRefuse := rule.Errno == unix.EPERM || rule.Else == unix.EPERM
			if number, _ := seccomp.GetSyscallFromNameByArch(name, arch); number >= 0 && mayRefuse {
				names = fmt.Appendf(names, "%d %s\n", number, name)
			}
		}
	}
	out, err := os.Create(path + ".bpf")
	if err != nil {
		return err
	}
	return errors.Join(f.ExportBPF(out), out.Close(), os.WriteFile(path+".txt", names, 0o644))
}

func addCall(f *seccomp.ScmpFilter, arch seccomp.ScmpArch, name string, rule filter.Rule) error {
	// A negative number stands for a call that this architecture lacks.
	if number, err := seccomp.GetSyscallFromNameByArch(name, arch); err != nil || number < 0 {
		return err
	}
	// Rules take native numbers, which libseccomp translates.
	call, err := seccomp.GetSyscallFromName(name)
	if err != nil {
		return err
	}
	if rule.When == nil {
		return add(f, call, rule.Errno, []filter.Pattern{{}})
	}
	return errors.Join(add(f, call, rule.Errno, rule.When), add(f, call, rule.Else, complement(rule.When)))
}

func add(f *seccomp.ScmpFilter, call seccomp.ScmpSyscall, errno unix.Errno, patterns []filter.Pattern) error {
	if errno == unix.ENOSYS {
		return nil // libseccomp refuses a rule that repeats the default
	}
	for _, pattern := range patterns {
		var conditions []seccomp.ScmpCondition
		for arg, bits := range pattern {
			if bits.Mask != 0 {
				conditions = append(conditions, seccomp.ScmpCondition{
					Argument: uint(arg), Op: seccomp.CompareMaskedEqual,
					Operand1: uint64(bits.Mask), Operand2: uint64(bits.Value),
				})
			}
		}
		if err := f.AddRuleConditional(call, action(errno), conditions); err != nil {
			return err
		}
	}
	return nil
}

func action(errno unix.Errno) seccomp.ScmpAction {
	if errno == 0 {
		return seccomp.ActAllow
	}
	return seccomp.ActErrno.SetReturnCode(int16(errno))
}

// complement returns patterns for exactly what the given ones do not match.
// libseccomp has no "else", no masked "not equal" and no order among rules.
func complement(patterns []filter.Pattern) []filter.Pattern {
	rest := []filter.Pattern{{}}
	for _, cut := range patterns {
		var next []filter.Pattern
		for _, p := range rest {
			next = append(next, subtract(p, cut)...)
		}
		rest = next
	}
	return rest
}

// subtract splits p by the first bit in which an argument differs from cut.
func subtract(p, cut filter.Pattern) []filter.Pattern {
	for arg := range p {
		if (p[arg].Value^cut[arg].Value)&p[arg].Mask&cut[arg].Mask != 0 {
			return []filter.Pattern{p}
		}
	}
	var parts []filter.Pattern
	for arg := range p {
		for bit := uint32(1 << 31); bit != 0; bit >>= 1 {
			if cut[arg].Mask&^p[arg].Mask&bit == 0 {
				continue
			}
			p[arg].Mask |= bit
			part := p
			part[arg].Value |= ^cut[arg].Value & bit
			parts = append(parts, part)
			p[arg].Value |= cut[arg].Value & bit
		}
	}
	return parts
}
