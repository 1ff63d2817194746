package observe

import (
	"fmt"
	"sync/atomic"
	"time"
)

// A backlog holds the checks of calls that have been let go: looking at the host may be slow.
type backlog struct {
	report func(Denial)
	// Only a flood fills this queue, and is then slowed down. It is short so
	// that a busy machine still gets through it in one Flush.
	suspects     chan func()
	queued, done atomic.Int64
}

func newBacklog(report func(Denial)) *backlog {
	b := &backlog{report: report, suspects: make(chan func(), 128)}
	go func() {
		for check := range b.suspects {
			check()
			b.done.Add(1)
		}
	}()
	return b
}

func (b *backlog) later(check func()) {
	b.queued.Add(1)
	b.suspects <- check
}

// Flush returns once the denials that the command has met so far are reported, or after a short while.
func (b *backlog) Flush() {
	for start, queued := time.Now(), b.queued.Load(); b.done.Load() < queued && time.Since(start) < 200*time.Millisecond; {
		time.Sleep(50 * time.Microsecond)
	}
}

// Finish follows the last Flush. It reports how many checks there was no time for.
func (b *backlog) Finish() {
	if left := b.queued.Load() - b.done.Load(); left > 0 {
		b.report(Denial{Action: "overflow", Target: fmt.Sprintf("its last calls (%d)", left), Reason: "the server exited before they were examined; every rule held"})
	}
}
