package integration

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"corral/integration/harness"
)

// These run under whichever of a cgroup and rlimits the machine has; `make test-kernels` has both.

// limitedByCgroup reports whether corral is sure to see a server reach its limits. A cgroup counts each time;
// an rlimit fails the call and tells nobody else.
func limitedByCgroup(u *harness.User, name string) bool {
	return strings.Contains(u.MustRun("corral", "show", name), "by a cgroup")
}

func TestLimitOnMemory(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s", `limits.memory = "256MiB"`)
	u.Confine("more", `limits.memory = "1GiB"`)
	shown := u.MustRun("corral", "show", "s")
	harness.Holds(t, shown, "Limits in force: 1024 processes and threads and 256MiB of memory, by ")
	t.Log(shown[strings.Index(shown, "Limits in force"):])
	u.Can("more", "allocate", "300")
	u.Can("s", "allocate", "20")
	harness.Same(t, u.Denials("s")+u.Denials("more"), "")
	s := u.Start("s")
	s.Send(harness.CallLine(1, "try", `{"act":"allocate","args":["300"]}`))
	answer := s.Receive()
	harness.Holds(t, answer, `"id":1`)
	harness.Lacks(t, answer, `"isError":false`, strconv.Itoa(300<<20))
	s.CloseStdin()
	s.Wait()
	if limitedByCgroup(u, "s") {
		harness.Holds(t, answer, "limits.memory")
		harness.Holds(t, u.Denials("s"), "denied limit", "limits.memory")
	}
}

func TestLimitOnProcesses(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	const forty = "for i in $(seq 40); do sleep 60 & done; echo started"
	u.Confine("s", "limits.processes = 32")
	u.Confine("more")
	harness.Holds(t, u.Exec("more", "sh", "-c", forty).Stdout, "started")
	harness.Lacks(t, u.Exec("s", "sh", "-c", forty).Stdout, "started")
	if limitedByCgroup(u, "s") {
		harness.Holds(t, u.Denials("s"), "denied limit", "limits.processes")
	}
	harness.Same(t, u.Denials("more"), "")
}

// It is not parallel, since it takes every processor that it can.
func TestLimitHoldsAForkBomb(t *testing.T) {
	u := harness.NewUser(t)
	u.Confine("s", "limits.processes = 128")
	s := u.Start("s")
	s.Send(harness.CallLine(1, "try", `{"act":"run","args":["perl","-e","close STDOUT; close STDERR; fork while 1"]}`))
	harness.Eventually(t, "it is logged", func() bool { return strings.Contains(u.Denials("s"), "limits.processes") })
	pid1 := harness.Children(t, s.Cmd.Process.Pid)[0]
	tasks, _ := filepath.Glob("/proc/" + harness.ToJSON(pid1) + "/root/proc/[0-9]*")
	harness.Same(t, len(tasks) <= 130, true)                                                      // with pid 1 and the waiter
	s.Send(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"corral_approve_s"}}`) // which the launcher answers
	harness.Holds(t, s.Receive(), `"id":2`)
	s.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`) // or the session would wait for it
	s.CloseStdin()
	s.Wait()
	_, err := os.Stat("/proc/" + harness.ToJSON(pid1))
	harness.Same(t, os.IsNotExist(err), true)
	left, _ := filepath.Glob("/sys/fs/cgroup/*/corral-*")
	harness.Same(t, strings.Join(left, " "), "")
}
