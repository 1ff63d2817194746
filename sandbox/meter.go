package sandbox

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Once stirred, a meter looks at intervals that double from the first to the last, then rests.
const (
	firstLook = 100 * time.Millisecond
	lastLook  = 30 * time.Second
)

// A meter reports when the command meets its limits. It enforces nothing.
type meter struct {
	limits   Limits
	cgroup   string   // "" under rlimits
	proc     *os.File // the sandbox's /proc
	denied   func(Denial)
	crowded  func()         // there are as many processes as there may be
	crowding sync.WaitGroup // the calls of crowded

	mu       sync.Mutex
	timer    *time.Timer
	interval time.Duration
	events   map[string]int // the cgroup's counts at the last look, by file
	closed   bool
}

func startMeter(limits Limits, cgroup string, root *os.File, denied func(Denial), crowded func()) (*meter, error) {
	proc, err := unix.Openat(int(root.Fd()), "proc", unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	m := &meter{
		limits:   limits,
		cgroup:   cgroup,
		proc:     os.NewFile(uintptr(proc), "proc"),
		denied:   denied,
		crowded:  crowded,
		interval: firstLook,
		events:   map[string]int{},
	}
	m.mu.Lock() // tick uses the timer
	defer m.mu.Unlock()
	m.timer = time.AfterFunc(firstLook, m.tick)
	return m, nil
}

func (m *meter) stir() {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A look that is due soon is not put off, or steady work would never be looked at.
	if !m.closed && m.interval != firstLook {
		m.interval = firstLook
		m.timer.Reset(firstLook)
	}
}

func (m *meter) tick() {
	m.look()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.interval *= 2
	if !m.closed && m.interval <= lastLook {
		m.timer.Reset(m.interval)
	}
}

func (m *meter) look() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return
	}
	if m.ranOutOfMemory() {
		m.report("memory", "the server has run out of the memory that it may use")
	}
	if m.ranOutOfProcesses() {
		m.report("processes", "the server has as many processes and threads as it may")
		m.crowding.Go(m.crowded) // pid 1 may be slow to listen, in such a crowd
	}
}

// ranOutOfMemory is never true under rlimits: the kernel keeps no record of an allocation that one refused.
func (m *meter) ranOutOfMemory() bool {
	return m.cgroup != "" && m.rose("memory.events", "oom")
}

func (m *meter) ranOutOfProcesses() bool {
	if m.cgroup != "" {
		return m.rose("pids.events", "max")
	}
	// Nor is a refused fork recorded. Processes come and go while they are counted, so nearly all is enough.
	nearlyAll := m.limits.Processes * 15 / 16
	return m.limits.Processes > 0 && m.threads()-waiterThreads >= nearlyAll
}

// rose reports whether the cgroup has counted an event since the last look.
func (m *meter) rose(file, event string) bool {
	before := m.events[file]
	m.events[file] = counter(m.cgroup+"/"+file, event)
	return m.events[file] > before
}

// threads counts those of every process but pid 1.
func (m *meter) threads() int {
	_, _ = m.proc.Seek(0, io.SeekStart)
	names, _ := m.proc.Readdirnames(0) // after the end there are none
	count := 0
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err != nil || pid == 1 {
			continue
		}
		var stat unix.Stat_t
		if unix.Fstatat(int(m.proc.Fd()), name+"/task", &stat, 0) == nil {
			count += int(stat.Nlink) - 2 // a folder has two links, and one for each folder in it
		}
	}
	return count
}

func (m *meter) report(limit, how string) {
	reason := fmt.Sprintf("%s; if it needs more, raise limits.%s in its profile", how, limit)
	m.denied(Denial{Kind: "limit", Action: "exceed", Target: "limits." + limit, Reason: reason})
}

// close follows the end of pid 1. No later call starts the timer again.
func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	m.timer.Stop()
	m.crowding.Wait()
	closeAll(m.proc)
}
