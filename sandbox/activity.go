package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// An Activity is a look at the command's threads. Two equal looks, neither of them busy, show that none ran in between.
type Activity struct {
	Busy     bool   // a thread runs, could run, or waits for the disk or for the observer
	switches string // how often each thread has left a processor
}

// Activity looks at every thread but those of pid 1. The waiter's always sleeps. After the end there are none.
func (p *Process) Activity() Activity {
	root, err := p.meter.openProc()
	if err != nil {
		return Activity{}
	}
	defer root.Close()
	threads, _ := fs.Glob(root.FS(), "[0-9]*/task/*") // the pattern is sound
	var look Activity
	var switches strings.Builder
	for _, thread := range threads {
		if strings.HasPrefix(thread, "1/") {
			continue
		}
		// A thread that has just ended has neither file.
		status, _ := root.ReadFile(thread + "/status")
		waitsIn, _ := root.ReadFile(thread + "/wchan")
		for line := range strings.Lines(string(status)) {
			if strings.HasPrefix(line, "State:\tR") || strings.HasPrefix(line, "State:\tD") {
				look.Busy = true
			}
			if strings.Contains(line, "ctxt_switches:") {
				switches.WriteString(line)
			}
		}
		if strings.Contains(string(waitsIn), "seccomp") {
			look.Busy = true
		}
	}
	look.switches = switches.String()
	return look
}

// openProc opens the sandbox's /proc anew, for a reader that may outlast the meter.
func (m *meter) openProc() (*os.Root, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, os.ErrClosed
	}
	return os.OpenRoot(fmt.Sprintf("/proc/self/fd/%d", m.proc.Fd()))
}
