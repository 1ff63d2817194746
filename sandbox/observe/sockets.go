package observe

import (
	"os"
	"path/filepath"
	"strings"
)

// hostSocket reports a connection to a socket if it is the host's, and not one made inside.
func (p predictor) hostSocket(name, grant string) {
	if listed("self", name) {
		p.report(Denial{Action: actions[connect], Target: name, Reason: noSocket, Grant: grant})
	}
}

// listed reports whether a process's network namespace has a Unix socket of that name.
func listed(process, name string) bool {
	table, _ := os.ReadFile("/proc/" + process + "/net/unix") // it may have gone
	for line := range strings.Lines(string(table)) {
		start := strings.IndexAny(line, "/@")
		if start > 0 && isBoundAs(name, strings.TrimSuffix(line[start:], "\n")) {
			return true
		}
	}
	return false
}

// isBoundAs compares a real path with the table's, which is spelled as its owner did, links and all.
func isBoundAs(name, bound string) bool {
	if bound == name {
		return true
	}
	if filepath.Base(bound) != filepath.Base(name) {
		return false
	}
	real, err := filepath.EvalSymlinks(bound)
	return err == nil && real == name
}
