// Package denials decides what a sandbox's refusals mean to the user: which are
// routine, which were after credentials, what would allow them, and during which
// call they came. It enforces nothing.
package denials

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"corral/launcher/audit"
	"corral/launcher/plan"
	"corral/sandbox"
	"corral/sandbox/observe"
)

// A Journal is one run's denials. Its methods may be called from any goroutine.
type Journal struct {
	log          *audit.Log
	server       string
	access       *plan.Access
	ownGitConfig bool
	given        []string        // the home and the grants
	denied       []string        // the real paths of files.deny
	above        map[string]bool // the folders above what is mounted; the root is ""

	mu    sync.Mutex
	open  []*Span // the calls in flight, oldest first
	run   Span
	files *watcher
	// What is told once, in the next result.
	shadows       map[string]bool
	untoldShadows []string
	toldWorkspace bool
}

// A Span gathers what was blocked while one call was in flight.
type Span struct {
	tool    string
	blocked []audit.Event // the first few
	more    bool
	fixable bool
	wrote   bool // one of them was a change to a file
	listed  bool // the server opened the folder that it started in, and that is its private home
}

// New starts a journal. It must be made before the sandbox starts.
func New(log *audit.Log, resolved *plan.Plan, access *plan.Access, privateHome string) *Journal {
	j := &Journal{
		log:          log,
		server:       resolved.Name,
		access:       access,
		ownGitConfig: resolved.Profile.Env.Set["GIT_CONFIG_GLOBAL"] != "",
		above:        map[string]bool{"": true},
		shadows:      map[string]bool{},
	}
	j.given = []string{access.Home}
	for _, g := range access.Grants {
		if !access.Writes(filepath.Dir(g.Path)) { // within a write grant, the server may have chosen the name
			j.given = append(j.given, g.Path)
		}
	}
	for _, path := range resolved.Profile.Files.Deny {
		j.denied = append(j.denied, resolved.Real[path])
	}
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
	if d.Reason == observe.Shadowed {
		j.shadowed(d)
		return
	}
	e, matters := j.judge(d)
	if !matters {
		return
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

// judge returns a refusal with what it was after and what would allow it, and false if it is routine.
func (j *Journal) judge(d sandbox.Denial) (e audit.Event, matters bool) {
	e = Event(d)
	if d.Kind != audit.File || !filepath.IsAbs(d.Target) {
		return e, d.Target != "socket NETLINK_KOBJECT_UEVENT" // how libudev hears of new hardware
	}
	e.Sensitive = j.access.Credential(d.Target)
	if d.Reason == observe.Hidden && !j.inDeny(d.Target) {
		e.Reason = "hidden since it may hold " + cmp.Or(e.Sensitive, "credentials") + "; naming the file in files.read gives it"
	}
	if e.Sensitive != "" {
		return e, true
	}
	if d.Action != Root && j.routine(d.Action, d.Target) {
		return e, false
	}
	if d.Fix != "" {
		var why string
		e.Allow, why = j.access.Offer(keyFor(d.Action), d.Fix)
		e.Reason = withWhy(d.Reason, why)
	}
	return e, true
}

// withWhy adds to a reason why no grant is suggested.
func withWhy(reason, why string) string {
	switch {
	case why == "":
		return reason
	case reason == observe.Held, reason == observe.Apart: // they advise granting a folder
		return reason + "; as for that folder, " + why
	}
	return reason + "; " + why
}

func (j *Journal) inDeny(path string) bool {
	return slices.ContainsFunc(j.denied, func(denied string) bool { return denied != "" && sandbox.Within(path, denied) })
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
	const most = 3
	s.fixable = s.fixable || e.Allow.Key != ""
	if e.Kind == audit.File && keyFor(e.Action) == audit.AllowWrite {
		s.wrote = true
	}
	switch {
	case slices.ContainsFunc(s.blocked, func(old audit.Event) bool { return old.Action == e.Action && old.Target == e.Target }):
	case len(s.blocked) < most:
		s.blocked = append(s.blocked, e)
	default:
		s.more = true
	}
}

// Begin notes that a call is in flight.
func (j *Journal) Begin(tool string) *Span {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.open = append(j.open, &Span{tool: tool})
	return j.open[len(j.open)-1]
}

// End closes the span of a call that was answered. It returns corral's notes for the result.
func (j *Journal) End(s *Span, call Call) (notes []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	names := j.namer(call)
	notes = []string{
		j.blockedNote(s, names),
		strayNote(j.flagStrays(), names),
		j.shadowNote(names),
		j.workspaceNote(s, call),
	}
	j.forget(s)
	return slices.DeleteFunc(notes, func(note string) bool { return note == "" })
}

// Abandon closes the span of a call that gets no answer.
func (j *Journal) Abandon(s *Span) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.flagStrays()
	j.forget(s)
}

func (j *Journal) forget(s *Span) {
	j.open = slices.DeleteFunc(j.open, func(open *Span) bool { return open == s })
}

// Close ends the run, and returns what was blocked in all of it.
func (j *Journal) Close() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.flagStrays()
	return j.blockedNote(&j.run, j.namer(Call{}))
}

// flagStrays logs and returns the new files that the user would look for in their own home.
func (j *Journal) flagStrays() []novelty {
	strays := j.files.news()
	for _, found := range strays {
		e := audit.Event{Event: audit.Flagged, Kind: audit.File, Action: "write", Target: found.path, Tool: j.tool()}
		e.Reason = "saved in the server's private home, not in yours: it is at " + found.real
		j.log.Add(e)
	}
	return strays
}

// shadowed flags a path of the private home that the user's home has too, once in a run.
func (j *Journal) shadowed(d sandbox.Denial) {
	const most = 100
	j.mu.Lock()
	defer j.mu.Unlock()
	if d.Target == j.access.Dir {
		for _, s := range j.open {
			s.listed = true
		}
	}
	if j.shadows[d.Target] || len(j.shadows) == most || j.keptApart(d.Target) {
		return
	}
	j.shadows[d.Target] = true
	j.untoldShadows = append(j.untoldShadows, d.Target)
	e := audit.Event{Event: audit.Flagged, Kind: audit.File, Action: d.Action, Target: d.Target, Tool: j.tool()}
	e.Reason = "the server uses the one in its private home, not yours"
	j.log.Add(e)
}

// keptApart reports whether a server is meant to have its own of this path: a folder that only holds others, a cache, a login.
func (j *Journal) keptApart(path string) bool {
	return j.above[path] || j.routine("stat", path) || j.access.Credential(path) != ""
}
