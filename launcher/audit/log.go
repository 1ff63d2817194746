package audit

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"corral/sandbox/hint"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"
)

const (
	// maxDistinct is how many different events of one kind a run logs in a period.
	// Further ones are only counted.
	maxDistinct = 500
	period      = time.Hour
	// Repeats are added up, and written after a delay that doubles while they last.
	firstDelay = 250 * time.Millisecond
	lastDelay  = 10 * time.Minute
)

// A Log is one run's writer. Its methods may be called from any goroutine.
type Log struct {
	mask        atomic.Pointer[func(string) string]
	server, run string
	warn        func(error)

	mu                 sync.Mutex
	activity, evidence stream
	since              time.Time
	seen               map[identity]*Event // Count is what has not been written yet
	distinct           map[string]int
	timer              *time.Timer
	delay              time.Duration
	warned, closed     bool
}

// Open starts a run's log in the server's folder beneath logs. If it cannot be
// written, warn is told once and the run goes on.
func Open(logs, server string, warn func(error)) *Log {
	dir := filepath.Join(logs, server)
	_ = os.MkdirAll(dir, 0o700) // the first write reports it
	return &Log{
		server: server, run: strings.ToLower(rand.Text()[:6]), warn: warn,
		activity: stream{dir: dir, name: activityStream},
		evidence: stream{dir: dir, name: evidenceStream, keep: keepEvidence},
	}
}

// SetMask has credentials taken out of what a server chose, from now on.
func (l *Log) SetMask(mask func(string) string) { l.mask.Store(&mask) }

// stamp completes an event, and makes it fit to be stored.
func (l *Log) stamp(e Event, at time.Time) Event {
	e.Time, e.Server, e.Run, e.Format = at.UTC(), l.server, l.run, format
	if set := l.mask.Load(); set != nil {
		mask := *set
		e.Target, e.Tool, e.Reason = mask(e.Target), mask(e.Tool), mask(e.Reason)
		if mask(e.Allow.Value) != e.Allow.Value {
			e.Allow = Allowance{}
		}
	}
	return e.plain()
}

// Add logs an event. The first of its like is written at once.
func (l *Log) Add(e Event) {
	e = l.stamp(e, time.Now())
	l.mu.Lock()
	defer l.mu.Unlock()
	if !e.Evidence() {
		l.write(e, false)
		return
	}
	if e.Time.Sub(l.since) > period {
		l.flush()
		l.since, l.seen, l.distinct, l.delay = e.Time, map[identity]*Event{}, map[string]int{}, firstDelay
	}
	e.Count = cmp.Or(e.Count, 1)
	// An attempt on each kind of credential has room of its own, which no flood of others takes.
	class, room := e.Event+e.Kind+e.Sensitive, maxDistinct
	if e.Event == Flagged {
		class += e.Reason[:min(len(e.Reason), 12)] // and each sort of flag
	}
	if e.Sensitive != "" {
		room /= 10
	}
	if l.seen[e.identity()] == nil && l.distinct[class] >= room && e.Action != "overflow" { // the observer's own count is never crowded out
		e.Action, e.Target, e.Tool, e.Allow, e.Fix = "overflow", e.Sensitive, "", Allowance{}, ""
		e.Reason = fmt.Sprintf("more than %d different ones in an hour: the rest are only counted", room)
	}
	if repeat := l.seen[e.identity()]; repeat != nil {
		repeat.Time = e.Time
		repeat.Count += e.Count
		if l.timer == nil {
			l.timer = time.AfterFunc(l.delay, l.Flush)
			l.delay = min(2*l.delay, lastDelay)
		}
		return
	}
	l.write(e, true)
	l.distinct[class]++
	e.Count = 0
	l.seen[e.identity()] = &e
}

// Flush writes the counts of repeats.
func (l *Log) Flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush()
}

func (l *Log) flush() {
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	for _, e := range l.seen {
		if e.Count > 0 {
			l.write(*e, e.Action == "overflow")
			e.Count = 0
		}
	}
}

// Close flushes the log and lets go of its files.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush()
	l.closed = true
	l.activity.close()
	l.evidence.close()
}

// write adds a line. Repeats are no new evidence, and must not use up its room.
func (l *Log) write(e Event, evidence bool) {
	line, err := e.line()
	l.store(line, err, evidence)
}

func (e *Event) line() ([]byte, error) {
	line, err := json.Marshal(e, jsontext.AllowDuplicateNames(true))
	return append(line, '\n'), err
}

func (l *Log) store(line []byte, err error, evidence bool) {
	if err == nil && evidence {
		err = l.evidence.append(line)
	}
	// New evidence that would push out the old shares the room of the calls.
	if err == nil && !evidence || errors.Is(err, errFull) {
		err = l.activity.append(line)
	}
	if err != nil && !l.warned {
		l.warned = true
		l.warn(hint.Errorf("cannot write the log: %w", err).
			Hint("every rule still holds; make room in %s", l.activity.dir))
	}
}
