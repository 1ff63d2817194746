package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// These run under whichever of a cgroup and rlimits the machine has; `make test-kernels` has both.

func TestLimitOnMemory(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s", `limits.memory = "256MiB"`)
	u.confine("more", `limits.memory = "1GiB"`)
	shown := u.mustRun("corral", "show", "s")
	holds(t, shown, "Limits in force: 1024 processes and threads and 256MiB of memory, by ")
	t.Log(shown[strings.Index(shown, "Limits in force"):])
	u.can("more", "allocate", "300")
	u.can("s", "allocate", "20")
	same(t, u.denials("s")+u.denials("more"), "")
	s := u.start("s")
	s.send(callLine(1, "try", `{"act":"allocate","args":["300"]}`))
	holds(t, s.receive(), "limits.memory")
	s.closeStdin()
	s.wait()
	holds(t, u.denials("s"), "denied limit", "limits.memory")
}

func TestLimitOnProcesses(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const forty = "for i in $(seq 40); do sleep 60 & done; echo started"
	u.confine("s", "limits.processes = 32")
	u.confine("more")
	holds(t, u.exec("more", "sh", "-c", forty).stdout, "started")
	lacks(t, u.exec("s", "sh", "-c", forty).stdout, "started")
	holds(t, u.denials("s"), "denied limit", "limits.processes")
	same(t, u.denials("more"), "")
}

// It is not parallel, since it takes every processor that it can.
func TestLimitHoldsAForkBomb(t *testing.T) {
	u := newUser(t)
	u.confine("s", "limits.processes = 128")
	s := u.start("s")
	s.send(callLine(1, "try", `{"act":"run","args":["perl","-e","close STDOUT; close STDERR; fork while 1"]}`))
	eventually(t, "it is logged", func() bool { return strings.Contains(u.denials("s"), "limits.processes") })
	pid1 := children(t, s.cmd.Process.Pid)[0]
	tasks, _ := filepath.Glob("/proc/" + toJSON(pid1) + "/root/proc/[0-9]*")
	same(t, len(tasks) <= 129, true)
	s.send(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"corral_approve_s"}}`) // which the launcher answers
	holds(t, s.receive(), `"id":2`)
	s.closeStdin()
	s.wait()
	_, err := os.Stat("/proc/" + toJSON(pid1))
	same(t, os.IsNotExist(err), true)
	left, _ := filepath.Glob("/sys/fs/cgroup/*/corral-*")
	same(t, strings.Join(left, " "), "")
}
