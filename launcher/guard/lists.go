package guard

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/pins"
	"corral/profiles"
)

// maxOpen is how many readings of one list may be under way.
const maxOpen = 16

// lists takes what is not approved out of every list of tools and prompts,
// and remembers what the server was last seen to offer.
type lists struct {
	tools        *profiles.Tools
	approvals    *approvals
	instructions *instructions
	zone         *zone
	placeholder  *placeholder
	log          logbook

	of map[pins.Kind]*list
}

func newLists(tools *profiles.Tools, a *approvals, i *instructions, z *zone, p *placeholder, log logbook) *lists {
	return &lists{
		tools: tools, approvals: a, instructions: i, zone: z, placeholder: p, log: log,
		of: map[pins.Kind]*list{pins.Tool: {}, pins.Prompt: {}},
	}
}

// A list is one kind's.
type list struct {
	latest  *reading            // the last whole one, or nil if it may be out of date
	held    bool                // something in the last whole one was
	changes int                 // how often it has become out of date
	open    map[string]*reading // those under way, by the cursor of their next page
}

// outdate also keeps a reading that is under way from becoming the latest.
func (l *list) outdate() {
	l.latest = nil
	l.changes++
}

// A reading is one pass over a list's pages.
type reading struct {
	pins.Listing
	usable  map[string]*pins.Definition // by name, and nil for one that is withheld
	held    bool
	hinted  bool // one of its pages has had the placeholder
	partial bool // it did not begin at the first page
	changes int  // the list's, when it began
}

func (r *reading) clone() *reading {
	c := *r
	c.Names = maps.Clone(r.Names)
	c.usable = maps.Clone(r.usable)
	return &c
}

// outdate has the next call of each kind checked against a fresh list.
func (ls *lists) outdate() {
	for _, l := range ls.of {
		l.outdate()
	}
}

// forget is outdate for when what was withheld may no longer be.
func (ls *lists) forget() {
	for _, l := range ls.of {
		l.outdate()
		l.held = false
	}
}

func (ls *lists) anyHeld() bool {
	return ls.instructions.held != nil || ls.of[pins.Tool].held || ls.of[pins.Prompt].held
}

func (ls *lists) check(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Server {
		return pass()
	}
	for kind, l := range ls.of {
		if m.Method == kind.List().Changed() {
			l.outdate()
		}
		// The empty list of a server that is off says nothing of what it offers.
		if mcp.Answered(m) == kind.List().Method() && !m.Failed && !ls.zone.isOff() {
			return ls.filter(kind, m)
		}
	}
	return pass()
}

// filter returns a page as the client may see it. One that needs no change keeps its bytes.
func (ls *lists) filter(kind pins.Kind, m *jsonrpc.Message) verdict {
	l := ls.of[kind]
	r := ls.readingAt(kind, mcp.Cursor(m.Request))
	entries, same, err := ls.read(r, m.Body)
	if err != nil {
		l.latest = nil
		return refuse(err.Error())
	}
	held := r.held || ls.anyHeld()
	// Many clients stop at a cursor of "", so that page must tell of what is held as the last one does.
	if r.Next == nil || r.MayHaveEnded() {
		if kind == pins.Tool {
			ls.placeholder.listed = held
		} else if held {
			ls.placeholder.advertise()
		}
		if kind == pins.Tool && held && !r.hinted {
			entries = append(entries, ls.placeholder.tool())
			r.hinted = true
			same = false
		}
	}
	if r.Next != nil {
		l.expect(r.Next, r)
	} else if mcp.NextCursor(m.Body) != nil {
		m = m.WithBody(mcp.AsLastPage(m.Body))
	}
	if !same {
		m = m.WithBody(kind.List().WithEntries(m.Body, entries))
	}
	return replace(mcp.UncachedResponse(m)) // an approval would change it
}

// expect keeps a reading for when the client asks for its next page.
func (l *list) expect(cursor jsontext.Value, r *reading) {
	if l.open == nil || len(l.open) >= maxOpen {
		l.open = map[string]*reading{}
	}
	l.open[jsonrpc.Key(cursor)] = r
	if r.held {
		l.latest = nil
	}
}

func (ls *lists) newReading(kind pins.Kind) *reading {
	return &reading{
		Listing: pins.Listing{Kind: kind, Known: ls.approvals.pinned().BySent()},
		usable:  map[string]*pins.Definition{},
		changes: ls.of[kind].changes,
	}
}

// readingAt returns the reading that the page at a cursor belongs to.
func (ls *lists) readingAt(kind pins.Kind, cursor jsontext.Value) *reading {
	if cursor == nil {
		return ls.newReading(kind)
	}
	l := ls.of[kind]
	if before := l.open[jsonrpc.Key(cursor)]; before != nil {
		return before.clone() // two may be reading side by side
	}
	l.latest = nil
	r := ls.newReading(kind)
	r.partial = true
	return r
}

// read checks one page, and returns the entries that the client may see, and whether they are the server's bytes.
func (ls *lists) read(r *reading, page jsonrpc.Object) (entries []jsontext.Value, same bool, err error) {
	definitions, raw, err := r.Add(page)
	if err != nil {
		ls.log.deny(audit.Definition, "list", string(r.Kind.List()), err.Error())
		ls.approvals.objected()
		return nil, false, err
	}
	for i, d := range definitions {
		if d.Kind == pins.Tool && !ls.tools.Offers(d.Name) {
			continue
		}
		why := ls.approvals.objection(d, r.Names)
		if why != "" {
			r.usable[d.Name] = nil
			r.held = true
			ls.approvals.withhold(d, why)
			continue
		}
		r.usable[d.Name] = &definitions[i]
		entries = append(entries, ls.present(d, raw[i]))
	}
	isFirst := len(r.Names) <= len(raw)
	isLast := r.Next == nil
	if isFirst || isLast || r.MayHaveEnded() {
		ls.approvals.save()
	} else {
		ls.approvals.saveIfMany()
	}
	if isLast && !r.partial {
		ls.of[r.Kind].finish(r)
	}
	// With no entries, the page may still have had some that the listing dropped.
	return entries, len(raw) > 0 && slices.EqualFunc(entries, raw, slices.Equal), nil
}

// finish takes in a reading of the whole list.
func (l *list) finish(r *reading) {
	l.held = r.held
	if r.changes == l.changes {
		l.latest = r
	}
}

// present returns an approved entry as the client gets it.
func (ls *lists) present(d pins.Definition, entry jsontext.Value) jsontext.Value {
	if d.Kind != pins.Tool {
		return entry
	}
	if pin, found := ls.approvals.pinned().Find(d); found && pin.Hash != d.Hash {
		entry = jsontext.Value(pin.Text) // the model reads a shuffled tool in the order that the user saw
	}
	entry = mcp.AdmitNotes(entry)
	if limit := ls.tools.MaxDescription; limit != nil {
		entry = mcp.WithShortDescriptions(entry, *limit)
	}
	if ls.tools.Prefix != "" {
		entry = mcp.Renamed(entry, ls.tools.Prefix+d.Name)
	}
	return entry
}
