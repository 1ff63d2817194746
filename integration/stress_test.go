package integration

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var fullStress = flag.Bool("stress", false, "run the endurance tests at their full size")

// sized picks between `make stress` and the short form in `make test`.
func sized(full, short int) int {
	if *fullStress {
		return full
	}
	return short
}

// A footprint is what a launcher holds.
type footprint struct{ peakMiB, descriptors, goroutines int }

// measured starts a server whose launcher is to be measured. With a concurrent collector, the peak
// of memory would depend on how much of a processor that collector gets.
func (u *user) measured(name string) *rawSession {
	return u.startCommand("env", "GODEBUG=gcstoptheworld=1", "corral", "run", name)
}

// sockets counts the launcher's.
func (s *rawSession) sockets() (count int) {
	paths, _ := filepath.Glob(fmt.Sprint("/proc/", s.cmd.Process.Pid, "/fd/*"))
	for _, path := range paths {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "socket:") {
			count++
		}
	}
	return count
}

// awaitRest returns once the launcher has nothing to do: all its threads sleep, several times running.
// One that waits for a processor or a disk is not asleep, however long that takes.
func (s *rawSession) awaitRest() {
	s.t.Helper()
	quiet := 0
	eventually(s.t, "the launcher rests", func() bool {
		quiet++
		threads, _ := filepath.Glob(fmt.Sprint("/proc/", s.cmd.Process.Pid, "/task/*/status"))
		for _, thread := range threads {
			if status, _ := os.ReadFile(thread); !strings.Contains(string(status), "State:\tS") {
				quiet = 0
			}
		}
		return quiet == 5
	})
}

// end returns the footprint of a session's launcher, which it has to kill for its goroutines.
func (s *rawSession) end() footprint {
	s.t.Helper()
	s.awaitRest()
	pid := s.cmd.Process.Pid
	descriptors, err := os.ReadDir(fmt.Sprint("/proc/", pid, "/fd"))
	noError(s.t, err)
	f := footprint{peakMiB: peakMemory(s.t, pid), descriptors: len(descriptors)}
	noError(s.t, s.cmd.Process.Signal(syscall.SIGQUIT))
	f.goroutines = strings.Count(s.wait().stderr, "\ncreated by corral/")
	return f
}

// noGrowth compares the launchers of a light load and a heavy one.
func noGrowth(t *testing.T, light, heavy footprint) {
	t.Helper()
	t.Logf("light %+v, heavy %+v", light, heavy)
	if light.goroutines == 0 || heavy.goroutines > light.goroutines || heavy.descriptors > light.descriptors+2 || heavy.peakMiB > light.peakMiB*3/2 {
		t.Error("the launcher grows")
	}
}

// leftNothing checks that no process or scratch file of the user's launches remains, once another has swept.
func (u *user) leftNothing(name string) {
	u.t.Helper()
	eventually(u.t, "every process is gone", func() bool { return !running("mountinfo", u.home) })
	// A killed launcher's child holds its locks until it has run as far as its exec.
	eventually(u.t, "every scratch file is swept", func() bool {
		u.mustRun("corral", "run", name)
		folders, _ := filepath.Glob(u.path(".local/state/corral/run/*"))
		listeners, _ := filepath.Glob(u.path(".local/state/corral/live/*"))
		return len(folders)+len(listeners) == 0
	})
}

func TestStressCalls(t *testing.T) {
	t.Parallel()
	const inFlight = 64
	u := newUser(t)
	u.confine("s", "limits.calls_per_minute = 0")
	load := func(calls int) footprint {
		noError(t, os.RemoveAll(u.path(".local/state/corral/logs")))
		s := u.measured("s")
		for id := range calls + inFlight {
			if id >= inFlight {
				holds(t, s.receive(), fmt.Sprintf(`"id":%d,"result":{"content":[{"type":"text","text":"call %[1]d"}]`, id-inFlight))
			}
			if id < calls && !t.Failed() {
				s.send(callLine(id, "echo", fmt.Sprintf(`{"text":"call %d"}`, id)))
			}
		}
		// The log keeps at least its last 12 MiB, which is over 40,000 of these.
		eventually(t, "the calls are in the log", func() bool {
			return strings.Count(u.mustRun("corral", "logs", "--json"), `"event":"call"`) >= min(calls, 40_000)
		})
		return s.end()
	}
	calls := sized(100_000, 10_000)
	noGrowth(t, load(calls/4), load(calls))
	u.leftNothing("s")
}

func TestStressServersAtOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	sessions := make([]*rawSession, sized(50, 5))
	for i := range sessions {
		u.confine(fmt.Sprint("s", i), fmt.Sprintf("env.set.N = 'server %d'", i))
	}
	for i := range sessions {
		sessions[i] = u.start(fmt.Sprint("s", i))
		sessions[i].send(callLine(1, "try", `{"act":"run","args":["printenv","N"]}`))
	}
	for i, s := range sessions {
		holds(t, s.receive(), fmt.Sprintf(`"server %d\n"`, i))
	}
	for _, s := range sessions {
		s.closeStdin()
		same(t, s.wait().code, 0)
	}
	u.leftNothing("s0")
}

func TestStressConnections(t *testing.T) {
	t.Parallel()
	u, addr := newUser(t), internet.address(t, publicV4)
	internet.register("stress.example", addr)
	greetAt(t, addr, 7000)
	u.confine("s", `network.allow = ["stress.example:7000"]`)
	load := func(rounds int) footprint {
		s := u.measured("s")
		s.stillWorks()
		s.awaitRest()
		idle := s.sockets()
		for range rounds {
			s.send(callLine(1, "try", fmt.Sprintf(`{"act":"crowd","args":["stress.example:7000","%d"]}`, sized(1000, 100))))
			holds(t, s.receive(), `"text":"ok"`)
			eventually(t, "the connections close", func() bool { return s.sockets() <= idle })
		}
		return s.end()
	}
	noGrowth(t, load(3), load(9))
	same(t, u.denials("s"), "")
}

func TestStressLaunches(t *testing.T) {
	t.Parallel()
	const workers = 4
	u, launches := newUser(t), sized(1000, 20)
	u.confine("s")
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for i := range launches / workers {
				same(t, u.exec("s", "sh", "-c", fmt.Sprint("exit ", i%100)).code, i%100)
			}
		})
	}
	group.Wait()
	same(t, strings.Count(u.mustRun("corral", "logs", "--json"), `"action":"exec"`), launches)
	u.leftNothing("s")
}
