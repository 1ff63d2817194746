package sandbox

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// After Stir, a meter looks at these growing intervals, then rests.
const firstLook, lastLook = 100 * time.Millisecond, 30 * time.Second

// A meter reports when the command meets its limits. It enforces nothing.
type meter struct {
	Limits
	cgroup  string
	proc    *os.File // the sandbox's /proc
	denied  func(Denial)
	crowded func() // there are as many processes as there may be

	mu       sync.Mutex
	timer    *time.Timer
	interval time.Duration // 0 while it rests
	counts   map[string]int
}

// Stir says that the command has been given work, and may soon meet a limit.
func (p *Process) Stir() {
	m := p.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.interval != firstLook {
		m.interval = firstLook
		m.timer.Reset(firstLook)
	}
}

func (m *meter) tick() {
	m.look()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.interval *= 2; m.interval > lastLook {
		m.interval = 0
	} else if m.interval > 0 {
		m.timer.Reset(m.interval)
	}
}

func (m *meter) look() {
	m.mu.Lock()
	defer m.mu.Unlock()
	rose := func(limit string, count int) bool {
		before := m.counts[limit]
		m.counts[limit] = count
		return count > before
	}
	if m.cgroup != "" && rose("memory", counter(m.cgroup+"/memory.events", "oom")) {
		m.report("memory", "the server has run out of the memory that it may use")
	}
	if m.cgroup != "" && rose("processes", counter(m.cgroup+"/pids.events", "max")) || m.cgroup == "" && m.Processes > 0 && m.threads() >= m.Processes*15/16 {
		m.report("processes", "the server has as many processes and threads as it may")
		go m.crowded()
	}
}

// threads counts those of every process but pid 1.
func (m *meter) threads() (n int) {
	_, _ = m.proc.Seek(0, 0)
	names, _ := m.proc.Readdirnames(0) // after the end there are none
	for _, name := range names {
		var stat unix.Stat_t
		if pid, _ := strconv.Atoi(name); pid > 1 && unix.Fstatat(int(m.proc.Fd()), name+"/task", &stat, 0) == nil {
			n += int(stat.Nlink) - 2
		}
	}
	return n
}

func (m *meter) report(limit, how string) {
	m.denied(Denial{Kind: "limit", Action: "exceed", Target: "limits." + limit, Reason: fmt.Sprintf("%s; if it needs more, raise limits.%s in its profile", how, limit)})
}

func (m *meter) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.interval, m.Processes = 0, 0
	m.timer.Stop()
	closeAll(m.proc)
}

// startMeter returns the file by which the confining stage joins its cgroup, if it has one.
func (p *Process) startMeter(limits Limits, root *os.File, denied func(Denial)) ([]*os.File, error) {
	cgroup, err := limits.makeCgroup(p.dir)
	if err != nil {
		return nil, err
	}
	proc, err := unix.Openat(int(root.Fd()), "proc", unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	m := &meter{Limits: limits, cgroup: cgroup, proc: os.NewFile(uintptr(proc), "proc"), denied: denied, counts: map[string]int{}}
	m.crowded = func() { p.give(order{Yield: true}) }
	m.timer = time.AfterFunc(time.Hour, m.tick)
	p.meter = m
	if p.Stir(); cgroup == "" {
		return nil, nil
	}
	procs, err := os.OpenFile(cgroup+"/cgroup.procs", os.O_WRONLY, 0)
	return []*os.File{procs}, err
}
