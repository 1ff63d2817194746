package bench

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"corral/integration/harness"
)

// processes returns a session's command and all its descendants, those in a sandbox too.
func processes(s *harness.RawSession) []int {
	pids := []int{s.Cmd.Process.Pid}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, harness.Children(s.T, pids[i])...)
	}
	return pids
}

// ownProcesses is processes without the Node server.
func ownProcesses(s *harness.RawSession) []int {
	return slices.DeleteFunc(processes(s), func(pid int) bool {
		return strings.HasPrefix(procFile(s.T, pid, "cmdline"), "node\x00")
	})
}

func procFile(t testing.TB, pid int, name string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	harness.NoError(t, err)
	return string(text)
}

// memory returns anonymous memory in MB. A program's own pages are left out: all who run it share them.
func memory(t testing.TB, pids []int) (total float64) {
	for _, pid := range pids {
		_, after, _ := strings.Cut(procFile(t, pid, "smaps_rollup"), "\nAnonymous:")
		var kibibytes float64
		_, err := fmt.Sscan(after, &kibibytes)
		harness.NoError(t, err)
		total += kibibytes * 1024 / 1e6
	}
	return total
}

// processorTime returns what processes have used so far, with their children that have ended.
func processorTime(t testing.TB, pids []int) (total time.Duration) {
	for _, pid := range pids {
		// As clock_getcpuclockid(3) has it. /proc counts in ticks, and a waiting corral uses less than one.
		clock := int32(^pid<<3 | 2)
		var used unix.Timespec
		harness.NoError(t, unix.ClockGettime(clock, &used))
		total += time.Duration(used.Nano()) + timeOfEndedChildren(t, pid)
	}
	return total
}

func timeOfEndedChildren(t testing.TB, pid int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	const cutime, cstime = 13, 14 // among the fields that follow the name
	stat := procFile(t, pid, "stat")
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	for _, field := range []string{fields[cutime], fields[cstime]} {
		ticks, err := strconv.Atoi(field)
		harness.NoError(t, err)
		total += time.Duration(ticks) * tick
	}
	return total
}
