package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Limits bound the command and all that it starts, but not pid 1. Zero is no limit.
type Limits struct {
	Processes int   // threads count too
	Memory    int64 // bytes
}

const cgroupRoot = "/sys/fs/cgroup"

// Cgroup returns the cgroup beneath which the limits would be enforced: the one
// above ours, if it is delegated to this user. It is "" where rlimits stand in.
// Root owns every cgroup, which delegates none.
func (l Limits) Cgroup() string {
	table, _ := os.ReadFile("/proc/self/cgroup") // without it there are no cgroups
	own, unified := strings.CutPrefix(strings.TrimSpace(string(table)), "0::")
	parent := filepath.Dir(cgroupRoot + own)
	var stat unix.Stat_t
	if !unified || !Within(parent, cgroupRoot) || unix.Stat(parent+"/cgroup.procs", &stat) != nil || stat.Uid == 0 || int(stat.Uid) != os.Geteuid() {
		return ""
	}
	text, _ := os.ReadFile(parent + "/cgroup.subtree_control")
	if on := strings.Fields(string(text)); !slices.Contains(on, "pids") || l.Memory > 0 && !slices.Contains(on, "memory") {
		return ""
	}
	// In a cgroup beside ours, the command would escape what the user has set for the client.
	for _, file := range [...]string{"/memory.max", "/memory.high", "/cpu.max"} {
		if text, err := os.ReadFile(cgroupRoot + own + file); err == nil && !strings.HasPrefix(string(text), "max") {
			return ""
		}
	}
	if kind, _ := os.ReadFile(parent + "/cgroup.type"); string(kind) != "domain\n" || unix.Access(parent, unix.W_OK) != nil {
		return ""
	}
	return parent
}

// makeCgroup returns the path of a new cgroup with the limits, or "" where there can be none.
func (l Limits) makeCgroup(dir runDir) (string, error) {
	parent := l.Cgroup()
	if parent == "" || l == (Limits{}) {
		return "", nil
	}
	path := filepath.Join(parent, "corral-"+filepath.Base(dir.path))
	if err := cmp.Or(os.Symlink(path, dir.path+cgroupName), os.Mkdir(path, 0o700)); err != nil {
		return "", nil // as when cgroup.max.descendants is reached
	}
	set := func(file string, value int64) error { return os.WriteFile(path+file, fmt.Append(nil, value), 0) }
	var err error
	if l.Processes > 0 {
		err = set("/pids.max", int64(l.Processes))
	}
	if l.Memory > 0 {
		err = errors.Join(err, set("/memory.max", l.Memory))
		_ = set("/memory.swap.max", 0) // absent if the kernel does not count swap
	}
	return path, err
}

// apply is called by the confining stage, last: the Go runtime would not get far
// under them. Only here, in the nested namespace, does RLIMIT_NPROC count the
// command's processes alone.
func (l Limits) apply() error {
	// RLIMIT_AS would break WebAssembly, which reserves gigabytes.
	for resource, limit := range map[int]uint64{unix.RLIMIT_NPROC: uint64(l.Processes), unix.RLIMIT_DATA: uint64(l.Memory)} {
		var old unix.Rlimit
		if err := unix.Getrlimit(resource, &old); err != nil {
			return err
		}
		if limit > 0 {
			if err := unix.Setrlimit(resource, &unix.Rlimit{Cur: min(limit, old.Cur), Max: min(limit, old.Max)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// counter reads one of a cgroup's event counts.
func counter(path, name string) int {
	text, _ := os.ReadFile(path) // a controller that is off has no events
	fields := strings.Fields(string(text))
	if i := slices.Index(fields, name); i >= 0 {
		n, _ := strconv.Atoi(fields[i+1])
		return n
	}
	return 0
}
