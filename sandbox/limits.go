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

// Limits bound the command and all that it starts, but not its parent or pid 1. Zero is no limit.
type Limits struct {
	Processes int   // threads count too
	Memory    int64 // bytes
}

// waiterThreads are in the command's user namespace, but are not the command's.
const waiterThreads = 1

const cgroupRoot = "/sys/fs/cgroup"

// Cgroup returns the cgroup beneath which the limits would be enforced: the one
// above ours, if it is delegated to this user. It is "" where rlimits stand in.
func (l Limits) Cgroup() string {
	name, unified := strings.CutPrefix(kernelText("/proc/self/cgroup"), "0::")
	own := cgroupRoot + name
	parent := filepath.Dir(own)
	if !unified || !Within(parent, cgroupRoot) {
		return ""
	}
	// In a cgroup beside ours, the command would escape what the user has set for the client.
	if isLimited(own) {
		return ""
	}
	if !isDelegated(parent) || !l.enforceableIn(parent) {
		return ""
	}
	return parent
}

// isDelegated reports whether this user may make cgroups for processes in one.
// Root owns every cgroup, which delegates none.
func isDelegated(cgroup string) bool {
	var stat unix.Stat_t
	if unix.Stat(cgroup+"/cgroup.procs", &stat) != nil {
		return false
	}
	owned := stat.Uid != 0 && int(stat.Uid) == os.Geteuid()
	return owned && kernelText(cgroup+"/cgroup.type") == "domain" && unix.Access(cgroup, unix.W_OK) == nil
}

// enforceableIn reports whether a cgroup's children have the controllers that l needs.
func (l Limits) enforceableIn(cgroup string) bool {
	controllers := strings.Fields(kernelText(cgroup + "/cgroup.subtree_control"))
	if l.Memory > 0 && !slices.Contains(controllers, "memory") {
		return false
	}
	return slices.Contains(controllers, "pids")
}

func isLimited(cgroup string) bool {
	for _, file := range [...]string{"/memory.max", "/memory.high", "/cpu.max"} {
		if limit := kernelText(cgroup + file); limit != "" && !strings.HasPrefix(limit, "max") {
			return true
		}
	}
	return false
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
// command's processes alone, and its parent.
func (l Limits) apply() error {
	if l.Processes > 0 {
		if err := lowerRlimit(unix.RLIMIT_NPROC, uint64(l.Processes+waiterThreads)); err != nil {
			return err
		}
	}
	// RLIMIT_AS would break WebAssembly, which reserves gigabytes.
	return lowerRlimit(unix.RLIMIT_DATA, uint64(l.Memory))
}

func lowerRlimit(resource int, limit uint64) error {
	if limit == 0 {
		return nil
	}
	var old unix.Rlimit
	if err := unix.Getrlimit(resource, &old); err != nil {
		return err
	}
	return unix.Setrlimit(resource, &unix.Rlimit{Cur: min(limit, old.Cur), Max: min(limit, old.Max)})
}

// counter reads one of a cgroup's event counts.
func counter(path, name string) int {
	fields := strings.Fields(kernelText(path)) // a controller that is off has no events
	if i := slices.Index(fields, name); i >= 0 {
		n, _ := strconv.Atoi(fields[i+1])
		return n
	}
	return 0
}
