package harness

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// An Event is one line of the log.
type Event struct {
	Time                                                   time.Time
	Server, Run, Event, Kind, Action, Target, Reason, Tool string
	Sensitive, Fix, Verdict                                string
	Arguments, Result                                      json.RawMessage
	Size                                                   int
	Error                                                  bool
	Count                                                  int
}

// Events returns what `corral logs --json` prints, given further arguments such as "mail", "--denied".
func (u *User) Events(args ...string) []Event {
	u.T.Helper()
	var events []Event
	for line := range strings.Lines(u.MustRun("corral", append([]string{"logs", "--json"}, args...)...)) {
		var e Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			u.T.Fatalf("log line %q: %v", line, err)
		}
		events = append(events, e)
	}
	return events
}

// Denials returns the log's denials and flags, one a line.
func (u *User) Denials(name string) string {
	u.T.Helper()
	var text strings.Builder
	for _, e := range u.Events(name, "--denied") {
		fmt.Fprintf(&text, "%s %s %s %s ×%d [%s] %s%s\n", e.Event, e.Kind, e.Action, e.Target, e.Count, e.Tool, e.Fix, e.Sensitive)
	}
	return strings.ReplaceAll(text.String(), u.Home, "~")
}
