package audit

import (
	"cmp"
	"time"
)

// A call's event is made and written a moment later, with others, so that no client waits for it.
const (
	soonDelay = 20 * time.Millisecond
	maxSoon   = 64
)

type pending struct {
	at   time.Time
	make func() Event
}

// AddSoon logs the event that event returns, which is no denial. It calls it from any goroutine.
func (l *Log) AddSoon(event func() Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch l.soon = append(l.soon, pending{time.Now(), event}); {
	case l.closed, len(l.soon) == maxSoon:
		l.writeSoon()
	case len(l.soon) == 1:
		time.AfterFunc(soonDelay, func() {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.writeSoon()
		})
	}
}

func (l *Log) writeSoon() {
	var lines []byte
	var failure error
	for _, p := range l.soon {
		e := l.stamp(p.make(), p.at)
		line, err := e.line()
		lines, failure = append(lines, line...), cmp.Or(failure, err)
	}
	if l.soon = nil; lines != nil {
		l.store(lines, failure, false)
	}
}
