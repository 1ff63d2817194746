// Package audit writes and reads the log: JSON Lines, one folder a server, safe
// under several launchers. It decides nothing, and its failure lifts no rule.
package audit

import (
	"io"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/term"
)

// The values of Event.Event.
const (
	Start    = "start"
	Exit     = "exit"
	Approved = "approved"
	Removed  = "removed"
	Lost     = "lost" // counts events that did not reach the journal
	Denied   = "denied"
	Flagged  = "flagged"
)

// The values of Event.Kind.
const (
	File        = "file"
	Network     = "network"
	Message     = "message"
	Elicitation = "elicitation"
	Definition  = "definition"
	Flow        = "flow" // its Target is the server whose text a call held
	Call        = "call" // an event too
)

// Overflow is the Action of an event that only counts others, which were too many to list.
const Overflow = "overflow"

// Keep is the Action of a flow event that says why the fingerprints of results could not be kept.
const Keep = "keep"

// format is the version of the lines that this release writes.
const format = 1

// An Event is one line of the log.
type Event struct {
	Time   time.Time `json:"time"`
	Server string    `json:"server"`
	Run    string    `json:"run"`
	Event  string    `json:"event"`
	Kind   string    `json:"kind,omitempty"`
	Action string    `json:"action,omitempty"`
	Target string    `json:"target,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Tool   string    `json:"tool,omitempty"`
	Count  int       `json:"count,omitzero"`
	// Sensitive says what credentials the target is, if it is any.
	Sensitive string    `json:"sensitive,omitempty"`
	Allow     Allowance `json:"allow,omitzero"`
	Fix       string    `json:"fix,omitempty"` // Allow, as a command

	// An approval's.
	How     How         `json:"how,omitempty"`
	Granted []Allowance `json:"granted,omitempty"`
	Added   []Allowance `json:"added,omitempty"` // those of Granted that the approval before lacked

	// A call's.
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Verdict   string         `json:"verdict,omitempty"`
	Duration  float64        `json:"duration_ms,omitzero"`
	Size      int            `json:"size,omitzero"` // of the response, in bytes
	Error     bool           `json:"error,omitzero"`
	Result    jsontext.Value `json:"result,omitzero"`

	Status *int `json:"status,omitempty"`
	Origin
	Format int `json:"format"`
}

// An Allowance is the addition to a profile that would allow what was denied.
type Allowance struct {
	Key   string `json:"key"` // such as network.allow
	Value string `json:"value"`
}

// The keys of a profile that an allowance can add to.
const (
	AllowRead    = "files.read"
	AllowWrite   = "files.write"
	AllowSocket  = "files.sockets"
	AllowProgram = "files.programs"
	AllowHost    = "network.allow"
	AllowPrivate = "network.allow_private"
	AllowListen  = "network.listen"
	AllowFlow    = "flows.allow_from"
	// AllowWorkspace adds a folder of projects. AllowWorkspaceWrite does too, and makes the workspace writable.
	AllowWorkspace      = "files.workspace.under"
	AllowWorkspaceWrite = "files.workspace.write"
)

// AskFlow is the key from which an allowance of AllowFlow takes its source. No allowance adds to it.
const AskFlow = "flows.ask_from"

// Flags are the options of `corral allow`, one for each key.
var Flags = [...]struct{ Key, Name, Usage string }{
	{AllowRead, "read", "a `path` to read"},
	{AllowWrite, "write", "a `path` to read and write"},
	{AllowSocket, "socket", "the `path` of a Unix socket"},
	{AllowProgram, "program", "a helper `program`"},
	{AllowHost, "host", "a `host`, or host:port"},
	{AllowPrivate, "private-host", "a `host` that may have a private address"},
	{AllowListen, "listen", "a `port` of this machine's loopback that is to lead to the server"},
	{AllowWorkspace, "workspace", "read the client's project, if it is this `folder` or lies in it"},
	{AllowWorkspaceWrite, "workspace-write", "the same `folder`, to read and write"},
	{AllowFlow, "flow-from", "a `server` whose text may be sent to this one without a question"},
}

// IsHost reports whether the value is a host pattern.
func (a Allowance) IsHost() bool { return a.Key == AllowHost || a.Key == AllowPrivate }

// IsPort reports whether the value is a port to listen on.
func (a Allowance) IsPort() bool { return a.Key == AllowListen }

// IsFlow reports whether the value is the name of a server whose text may pass.
func (a Allowance) IsFlow() bool { return a.Key == AllowFlow }

// IsPath reports whether the value names a file, a folder or a program.
func (a Allowance) IsPath() bool { return !a.IsHost() && !a.IsPort() && !a.IsFlow() }

// IsWorkspace reports whether the value is a folder of projects.
func (a Allowance) IsWorkspace() bool { return a.Key == AllowWorkspace || a.Key == AllowWorkspaceWrite }

// Writes reports whether the allowance lets the server change files.
func (a Allowance) Writes() bool { return a.Key == AllowWrite || a.Key == AllowWorkspaceWrite }

// Command returns the shell command that adds the allowance to a profile.
func (a Allowance) Command(server string) string {
	if a.IsRepository() {
		return a.WorkTree().Command(server) + " --write " + term.InertWord(a.GitFolder().Value)
	}
	for _, flag := range Flags {
		if flag.Key == a.Key {
			return term.Command("corral", "allow", server, "--"+flag.Name) + " " + term.InertWord(a.Value)
		}
	}
	return ""
}

// Evidence reports whether the event is a denial or a flag.
func (e Event) Evidence() bool { return e.Event == Denied || e.Event == Flagged }

// identity is equal for repeats of one event in one run.
func (e Event) identity() identity {
	return identity{e.Server, e.Run, e.Event, e.Kind, e.Action, e.Target, e.Reason, e.Tool}
}

type identity struct{ server, run, event, kind, action, target, reason, tool string }

// WriteJSON writes the event as a line of the log, in one call of Write.
func (e Event) WriteJSON(w io.Writer) error {
	line, err := json.Marshal(&e, jsontext.AllowDuplicateNames(true))
	if err != nil {
		return err
	}
	_, err = w.Write(append(line, '\n'))
	return err
}

// masked takes credentials out of the fields that a server can choose.
func (e Event) masked(mask func(string) string) Event {
	e.Target = mask(e.Target)
	e.Tool = mask(e.Tool)
	e.Reason = mask(e.Reason)
	e.Granted = maskedGrants(e.Granted, mask)
	e.Added = maskedGrants(e.Added, mask)
	if mask(e.Allow.Value) != e.Allow.Value {
		e.Allow = Allowance{}
	}
	return e
}

// maxField is the most bytes of one field that are kept.
const maxField = 1024

// plain makes the fields that a server can choose short and printable, so that
// the file itself is safe to look at.
func (e Event) plain() Event {
	for _, field := range []*string{&e.Action, &e.Target, &e.Reason, &e.Tool, &e.Sensitive} {
		*field = printable(*field, maxField)
	}
	e.Granted = plainGrants(e.Granted)
	e.Added = plainGrants(e.Added)
	for _, value := range []*jsontext.Value{&e.Arguments, &e.Result} {
		if *value != nil {
			*value = jsontext.Value(term.JSON(*value))
		}
	}
	// An allowance is dropped and never altered, as it would then allow something else.
	if value := e.Allow.Value; len(value) > maxField || term.Text(value) != value {
		e.Allow = Allowance{}
	}
	e.Fix = e.Allow.Command(e.Server)
	awaitsReview := e.Event == Denied && e.Kind == Definition && e.Action != "list"
	if awaitsReview {
		e.Fix = term.Command("corral", "approve", e.Server)
	}
	return e
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := limit - len("…")
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}
