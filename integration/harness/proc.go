package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// PeakMemory returns the most that a process has had resident, in MiB.
func PeakMemory(t testing.TB, pid int) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	NoError(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(rest, &kib)
	NoError(t, err)
	return kib >> 10
}

// Children returns the processes that any thread of pid has started.
func Children(t testing.TB, pid int) []int {
	t.Helper()
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	NoError(t, err)
	var pids []int
	for _, list := range lists {
		text, _ := os.ReadFile(list) // a thread may end
		for field := range strings.FieldsSeq(string(text)) {
			child, err := strconv.Atoi(field)
			NoError(t, err)
			pids = append(pids, child)
		}
	}
	return pids
}
