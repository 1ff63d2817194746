package audit

import (
	"fmt"
	"time"
)

const (
	// maxDistinct is how many different events of one class a run logs in a period.
	// Further ones are only counted.
	maxDistinct = 500
	// maxSensitive takes its place for attempts on credentials, which have many classes.
	maxSensitive = 50
	period       = time.Hour
	// flagPrefix is how many bytes of a flag's reason tell its sort. The rest may be a server's words.
	flagPrefix = 12
)

// A class is the events that share room in the log, so a flood crowds out only its own like.
type class struct {
	event, kind string
	sensitive   string // each kind of credential
	flag        string // each sort of flag
	overflow    bool   // counts of what went unlisted, which matter most in a flood
}

func classOf(e Event) class {
	c := class{event: e.Event, kind: e.Kind, sensitive: e.Sensitive, overflow: e.Action == Overflow}
	if e.Event == Flagged {
		c.flag = e.Reason[:min(len(e.Reason), flagPrefix)]
	}
	return c
}

// room is how many different events of the class are logged in a period.
func (c class) room() int {
	if c.sensitive != "" {
		return maxSensitive
	}
	return maxDistinct
}

// A tally remembers one period's evidence, in bounded memory.
type tally struct {
	since    time.Time
	seen     map[identity]*Event // Count is what has not been written yet
	distinct map[class]int
}

func newTally(since time.Time) tally {
	return tally{since: since, seen: map[identity]*Event{}, distinct: map[class]int{}}
}

// add counts an event. If it is the first of its like, add returns what to write:
// the event itself, or the overflow that stands for it once its class is full.
func (t *tally) add(e Event) (first Event, isFirst bool) {
	c := classOf(e)
	if t.seen[e.identity()] == nil && t.distinct[c] >= c.room() {
		e = overflowOf(e, c.room())
	}
	if earlier := t.seen[e.identity()]; earlier != nil {
		// A browser asks for a name's HTTPS record, which no grant would answer, before its address.
		if earlier.Fix == "" && e.Fix != "" {
			earlier.Allow = e.Allow
			earlier.Fix = e.Fix
			return e, true
		}
		earlier.Time = e.Time
		earlier.Count += e.Count
		return Event{}, false
	}
	kept := e
	kept.Count = 0
	t.seen[e.identity()] = &kept
	t.distinct[c]++
	return e, true
}

// takeRepeats returns the events that were repeated since the last call, with their counts.
func (t *tally) takeRepeats() (repeats []Event) {
	for _, e := range t.seen {
		if e.Count > 0 {
			repeats = append(repeats, *e)
			e.Count = 0
		}
	}
	return repeats
}

// overflowOf strips an event of all that tells it from others of its kind.
func overflowOf(e Event, room int) Event {
	e.Action = Overflow
	e.Target = e.Sensitive
	e.Reason = fmt.Sprintf("more than %d different ones in an hour: the rest are only counted", room)
	e.Tool = ""
	e.Allow = Allowance{}
	e.Fix = ""
	return e
}
