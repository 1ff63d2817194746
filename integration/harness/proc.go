package harness

import (
	"fmt"
	"os"
	"path/filepath"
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

func Children(t testing.TB, pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // a thread may end
		for field := range strings.FieldsSeq(string(text)) {
			pids = append(pids, 0)
			_, err := fmt.Sscan(field, &pids[len(pids)-1])
			NoError(t, err)
		}
	}
	return pids
}
