package observe

import "golang.org/x/sys/unix"

const canRestart = true

// The kernel's own results for an interrupted call: ERESTARTSYS and ERESTARTNOINTR.
const (
	restartIfAsked = -512
	restartAlways  = -513
)

// restartCall has a thread that is stopped for a signal repeat its call, if the listener made that wait.
func (r *restarter) restartCall(thread int) {
	var regs unix.PtraceRegs
	if unix.PtraceGetRegs(thread, &regs) != nil || int64(regs.Rax) != restartIfAsked {
		return
	}
	args := [6]uint64{regs.Rdi, regs.Rsi, regs.Rdx, regs.R10, regs.R8, regs.R9}
	if r.mayRestart(thread, uint32(regs.Orig_rax), args) {
		result := int64(restartAlways)
		regs.Rax = uint64(result)
		_ = unix.PtraceSetRegs(thread, &regs) // fails only if it was killed
	}
}
