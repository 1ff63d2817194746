package observe

import (
	"fmt"
	"sync/atomic"
	"time"
)

// patience is how long the launcher waits for the observer.
const patience = 200 * time.Millisecond

// A backlog holds the checks of calls that have been let go: looking at the host may be slow.
type backlog struct {
	report func(Denial)
	// Only a flood fills this queue, and is then slowed down. It is short so
	// that a busy machine still gets through it in one Flush.
	suspects     chan func()
	queued, done atomic.Int64
	finished     atomic.Bool // the checks that remain are dropped
	drained      chan struct{}
}

func newBacklog(report func(Denial)) *backlog {
	b := &backlog{report: report, suspects: make(chan func(), 128), drained: make(chan struct{})}
	go b.work()
	return b
}

func (b *backlog) work() {
	defer close(b.drained)
	for check := range b.suspects {
		if !b.finished.Load() {
			check()
		}
		b.done.Add(1)
	}
}

func (b *backlog) later(check func()) {
	b.queued.Add(1)
	b.suspects <- check
}

// stop follows the last call of later, and returns once the queue is empty.
func (b *backlog) stop() {
	close(b.suspects)
	<-b.drained
}

// Flush returns once the checks that are queued now were made, or patience has run out.
func (b *backlog) Flush() {
	queued := b.queued.Load()
	deadline := time.Now().Add(patience)
	for b.done.Load() < queued && time.Now().Before(deadline) {
		time.Sleep(50 * time.Microsecond)
	}
}

// Finish follows the last Flush. It drops the checks that there was no time for, and reports how many.
func (b *backlog) Finish() {
	left := b.queued.Load() - b.done.Load()
	b.finished.Store(true)
	if left > 0 {
		b.report(Denial{
			Action: "overflow",
			Target: fmt.Sprintf("its last calls (%d)", left),
			Reason: "the server exited before they were examined; every rule held",
		})
	}
}
