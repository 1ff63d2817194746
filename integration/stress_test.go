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
	"time"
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

// end returns the footprint of a session's launcher, which it has to kill for its goroutines.
func (s *rawSession) end() footprint {
	s.t.Helper()
	time.Sleep(300 * time.Millisecond) // for what is closed behind an answer
	pid := s.cmd.Process.Pid
	descriptors, err := os.ReadDir(fmt.Sprint("/proc/", pid, "/fd"))
	noError(s.t, err)
	f := footprint{peakMiB: peakMemory(s.t, pid), descriptors: len(descriptors)}
	noError(s.t, s.cmd.Process.Signal(syscall.SIGQUIT))
	f.goroutines = strings.Count(s.wait().stderr, "\ncreated by corral/")
	return f
}

// noGrowth compares the launchers of a light load and a heavy one. Peaks vary with the collector's timing.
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
	u.mustRun("corral", "run", name)
	for _, dir := range []string{"run", "live"} {
		left, _ := filepath.Glob(u.path(".local/state/corral/" + dir + "/*"))
		same(u.t, strings.Join(left, " "), "")
	}
}

func TestStressCalls(t *testing.T) {
	t.Parallel()
	const inFlight = 64
	u := newUser(t)
	u.confine("s", "limits.calls_per_minute = 0")
	load := func(calls int) footprint {
		s := u.start("s")
		for id := range calls + inFlight {
			if id >= inFlight {
				holds(t, s.receive(), fmt.Sprintf(`"id":%d,"result":{"content":[{"type":"text","text":"call %[1]d"}]`, id-inFlight))
			}
			if id < calls && !t.Failed() {
				s.send(callLine(id, "echo", fmt.Sprintf(`{"text":"call %d"}`, id)))
			}
		}
		return s.end()
	}
	calls := sized(100_000, 10_000)
	light := load(calls / 4)
	noError(t, os.RemoveAll(u.path(".local/state/corral/logs")))
	noGrowth(t, light, load(calls))
	// The log keeps at least its last 12 MiB, which is over 40,000 of these.
	if logged := strings.Count(u.mustRun("corral", "logs", "--json"), `"event":"call"`); logged < min(calls, 40_000) {
		t.Errorf("%d of %d calls are in the log", logged, calls)
	}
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
		s := u.start("s")
		for range rounds {
			s.send(callLine(1, "try", fmt.Sprintf(`{"act":"crowd","args":["stress.example:7000","%d"]}`, sized(1000, 100))))
			holds(t, s.receive(), `"text":"ok"`)
			time.Sleep(300 * time.Millisecond) // for the upstream's ends to close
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
