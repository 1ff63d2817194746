// Package denials decides what a sandbox's refusals mean to the user: which are
// routine, which were after credentials, what would allow them, and during which
// call they came. It enforces nothing.
package denials

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"corral/launcher/approval"
	"corral/launcher/audit"
	"corral/launcher/display"
	"corral/sandbox"
)

// A Journal is one run's denials. Its methods may be called from any goroutine.
type Journal struct {
	log          *audit.Log
	server       string
	access       *approval.Access
	ownGitConfig bool
	above        map[string]bool // the folders above what is mounted; the root is ""

	mu    sync.Mutex
	open  []*Span // the calls in flight, oldest first
	run   Span
	files *watcher
}

// A Span gathers what was blocked while one call was in flight.
type Span struct {
	tool    string
	blocked []string
	more    bool
	fixable bool
}

// New starts a journal. It must be made before the sandbox starts.
func New(log *audit.Log, plan *approval.Plan, access *approval.Access, privateHome string) *Journal {
	j := &Journal{log: log, server: plan.Name, ownGitConfig: plan.Profile.Env.Set["GIT_CONFIG_GLOBAL"] != "", access: access, above: map[string]bool{"": true}}
	for _, g := range append(slices.Clip(access.Grants), sandbox.Grant{Path: access.Home + "/."}) {
		for dir := filepath.Dir(g.Path); dir != "/" && !j.above[dir]; dir = filepath.Dir(dir) {
			j.above[dir] = true
		}
	}
	j.files = newWatcher(access, privateHome, j.above)
	return j
}

// Denied logs one of the sandbox's refusals, unless it is routine.
func (j *Journal) Denied(d sandbox.Denial) {
	if d.Target == "socket NETLINK_KOBJECT_UEVENT" { // how libudev hears of new hardware
		return
	}
	e := Event(d)
	if d.Kind == audit.File && filepath.IsAbs(d.Target) {
		if e.Sensitive = j.access.Credential(d.Target); e.Sensitive == "" && d.Action != Root && j.routine(d.Action, d.Target) {
			return
		}
		if e.Sensitive == "" && d.Fix != "" {
			var why string
			if e.Allow, why = j.access.Offer(keyFor(d.Action), d.Fix); why != "" {
				e.Reason += "; " + why
			}
		}
	}
	j.mu.Lock()
	e.Tool = j.tool()
	if d.Action != Root {
		for _, s := range append(slices.Clip(j.open), &j.run) {
			s.add(e)
		}
	}
	j.mu.Unlock()
	j.log.Add(e)
}

// Root is the action of a folder that the client offered and the profile does not grant.
const Root = "root"

// CheckRoot logs a root of the client's that the server cannot reach.
func (j *Journal) CheckRoot(path string) {
	if real, _, err := sandbox.Trace(path); err == nil && !j.access.Reads(real) {
		j.Denied(sandbox.Denial{Kind: audit.File, Action: Root, Target: real, Reason: "the client offers it, but it is not granted", Fix: path})
	}
}

// Event returns a refusal as it is logged, with no regard to any profile's files.
func Event(d sandbox.Denial) audit.Event {
	e := audit.Event{Event: audit.Denied, Kind: d.Kind, Action: d.Action, Target: d.Target, Reason: d.Reason}
	switch {
	case d.Kind != audit.Network || d.Fix == "":
	case d.Private:
		e.Allow = audit.Allowance{Key: audit.AllowPrivate, Value: d.Fix}
	default:
		e.Allow = audit.Allowance{Key: audit.AllowHost, Value: d.Fix}
	}
	return e
}

func keyFor(action string) string {
	switch action {
	case "stat", "read", "execute", Root:
		return audit.AllowRead
	case "connect":
		return audit.AllowSocket
	}
	return audit.AllowWrite
}

// Tool names the calls in flight.
func (j *Journal) Tool() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.tool()
}

// tool names the calls in flight. A process does not say which it works for.
func (j *Journal) tool() string {
	var tools []string
	for _, s := range j.open {
		if len(tools) < 3 && !slices.Contains(tools, s.tool) {
			tools = append(tools, s.tool)
		}
	}
	return strings.Join(tools, " or ")
}

func (s *Span) add(e audit.Event) {
	const most, longest = 3, 200
	s.fixable = s.fixable || e.Allow.Key != ""
	if len(s.blocked) == most && s.more {
		return
	}
	switch what := fmt.Sprintf("%s %.*q", e.Action, longest, display.Text(e.Target)); {
	case slices.Contains(s.blocked, what):
	case len(s.blocked) < most:
		s.blocked = append(s.blocked, what)
	default:
		s.more = true
	}
}

func (j *Journal) explain(s *Span) string {
	if len(s.blocked) == 0 {
		return ""
	}
	text := "corral, the sandbox around this server, blocked: " + strings.Join(s.blocked, ", ")
	if s.more {
		text += " and more"
	}
	if s.fixable {
		return text + fmt.Sprintf(". The user can review and allow that by running `corral allow %s` in a terminal.", j.server)
	}
	return text + fmt.Sprintf(". The user can see why by running `corral logs %s --denied` in a terminal.", j.server)
}

// Begin notes that a call is in flight.
func (j *Journal) Begin(tool string) *Span {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.open = append(j.open, &Span{tool: tool})
	return j.open[len(j.open)-1]
}

// End closes a span. It returns what was blocked in it, and where files went
// that the user would look for elsewhere; either may be "".
func (j *Journal) End(s *Span) (blocked, strays string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	strays = j.flagFiles()
	if i := slices.Index(j.open, s); i >= 0 {
		j.open = slices.Delete(j.open, i, i+1)
	}
	return j.explain(s), strays
}

// Close ends the run, and returns what was blocked in all of it.
func (j *Journal) Close() string {
	blocked, _ := j.End(&j.run)
	return blocked
}

func (j *Journal) flagFiles() string {
	var strays []string
	for _, found := range j.files.news() {
		e := audit.Event{Event: audit.Flagged, Kind: audit.File, Action: "write", Target: found.path, Tool: j.tool()}
		e.Reason = "saved in the server's private home, not in yours: it is at " + found.real
		strays = append(strays, fmt.Sprintf("%.200q is at %.400q", display.Text(found.path), display.Text(found.real)))
		j.log.Add(e)
	}
	if len(strays) == 0 {
		return ""
	}
	return "corral, the sandbox around this server, gives it a private home folder, so on the user's machine " + strings.Join(strays[:min(len(strays), 3)], ", ") + "."
}
