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

	"corral/integration/harness"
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
func measured(u *harness.User, name string) *harness.RawSession {
	return u.StartCommand("env", "GODEBUG=gcstoptheworld=1", "corral", "run", name)
}

// countSockets counts the launcher's.
func countSockets(s *harness.RawSession) (count int) {
	paths, _ := filepath.Glob(fmt.Sprint("/proc/", s.Cmd.Process.Pid, "/fd/*"))
	for _, path := range paths {
		if target, _ := os.Readlink(path); strings.HasPrefix(target, "socket:") {
			count++
		}
	}
	return count
}

// awaitRest returns once the launcher has nothing to do: all its threads sleep, several times running.
// One that waits for a processor or a disk is not asleep, however long that takes.
func awaitRest(s *harness.RawSession) {
	s.T.Helper()
	quiet := 0
	harness.Eventually(s.T, "the launcher rests", func() bool {
		quiet++
		threads, _ := filepath.Glob(fmt.Sprint("/proc/", s.Cmd.Process.Pid, "/task/*/status"))
		for _, thread := range threads {
			if status, _ := os.ReadFile(thread); !strings.Contains(string(status), "State:\tS") {
				quiet = 0
			}
		}
		return quiet == 5
	})
}

// endSession returns the footprint of a session's launcher, which it has to kill for its goroutines.
func endSession(s *harness.RawSession) footprint {
	s.T.Helper()
	awaitRest(s)
	pid := s.Cmd.Process.Pid
	descriptors, err := os.ReadDir(fmt.Sprint("/proc/", pid, "/fd"))
	harness.NoError(s.T, err)
	f := footprint{peakMiB: harness.PeakMemory(s.T, pid), descriptors: len(descriptors)}
	harness.NoError(s.T, s.Cmd.Process.Signal(syscall.SIGQUIT))
	f.goroutines = strings.Count(s.Wait().Stderr, "\ncreated by corral/")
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
func leftNothing(u *harness.User, name string) {
	u.T.Helper()
	harness.Eventually(u.T, "every process is gone", func() bool { return !running("mountinfo", u.Home) })
	// A killed launcher's child holds its locks until it has run as far as its exec.
	harness.Eventually(u.T, "every scratch file is swept", func() bool {
		u.MustRun("corral", "run", name)
		folders, _ := filepath.Glob(u.Path(".local/state/corral/run/*"))
		listeners, _ := filepath.Glob(u.Path(".local/state/corral/live/*"))
		return len(folders)+len(listeners) == 0
	})
}

func TestStressCalls(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	const inFlight = 64
	u := harness.NewUser(t)
	u.Confine("s", "limits.calls_per_minute = 0")
	load := func(calls int) footprint {
		harness.NoError(t, os.RemoveAll(u.Path(".local/state/corral/logs")))
		s := measured(u, "s")
		for id := range calls + inFlight {
			if id >= inFlight {
				harness.Holds(t, s.Receive(), fmt.Sprintf(`"id":%d,"result":{"content":[{"type":"text","text":"call %[1]d"}]`, id-inFlight))
			}
			if id < calls && !t.Failed() {
				s.Send(harness.CallLine(id, "echo", fmt.Sprintf(`{"text":"call %d"}`, id)))
			}
		}
		// The log keeps at least its last 12 MiB, which is over 40,000 of these.
		harness.Eventually(t, "the calls are in the log", func() bool {
			return strings.Count(u.MustRun("corral", "logs", "--json"), `"event":"call"`) >= min(calls, 40_000)
		})
		return endSession(s)
	}
	calls := sized(100_000, 10_000)
	noGrowth(t, load(calls/4), load(calls))
	leftNothing(u, "s")
}

func TestStressServersAtOnce(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	u := harness.NewUser(t)
	sessions := make([]*harness.RawSession, sized(50, 5))
	for i := range sessions {
		u.Confine(fmt.Sprint("s", i), fmt.Sprintf("env.set.N = 'server %d'", i))
	}
	for i := range sessions {
		sessions[i] = u.Start(fmt.Sprint("s", i))
		sessions[i].Send(harness.CallLine(1, "try", `{"act":"run","args":["printenv","N"]}`))
	}
	for i, s := range sessions {
		harness.Holds(t, s.Receive(), fmt.Sprintf(`"server %d\n"`, i))
	}
	for _, s := range sessions {
		s.CloseStdin()
		harness.Same(t, s.Wait().Code, 0)
	}
	leftNothing(u, "s0")
}

func TestStressConnections(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	u, addr := harness.NewUser(t), harness.Internet.Address(t, harness.PublicV4)
	harness.Internet.Register("stress.example", addr)
	greetAt(t, addr, 7000)
	u.Confine("s", `network.allow = ["stress.example:7000"]`)
	load := func(rounds int) footprint {
		s := measured(u, "s")
		stillWorks(s)
		awaitRest(s)
		idle := countSockets(s)
		for range rounds {
			s.Send(harness.CallLine(1, "try", fmt.Sprintf(`{"act":"crowd","args":["stress.example:7000","%d"]}`, sized(1000, 100))))
			harness.Holds(t, s.Receive(), `"text":"ok"`)
			harness.Eventually(t, "the connections close", func() bool { return countSockets(s) <= idle })
		}
		return endSession(s)
	}
	noGrowth(t, load(3), load(9))
	harness.Same(t, u.Denials("s"), "")
}

func TestStressLaunches(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	const workers = 4
	u, launches := harness.NewUser(t), sized(1000, 20)
	u.Confine("s")
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for i := range launches / workers {
				harness.Same(t, u.Exec("s", "sh", "-c", fmt.Sprint("exit ", i%100)).Code, i%100)
			}
		})
	}
	group.Wait()
	harness.Same(t, strings.Count(u.MustRun("corral", "logs", "--json"), `"action":"exec"`), launches)
	leftNothing(u, "s")
}
