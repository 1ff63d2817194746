package guard

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/pins"
	"corral/launcher/term"
)

// pinning is what is approved, and what the server was last seen to offer.
type pinning struct {
	approved pins.Set // nil until it is needed
	damaged  bool
	scanner  pins.Scanner
	clean    map[string]string // the hash of each unpinned tool at its last scan
	lists    map[pins.Kind]*list
	// instructions are the server's if they were withheld.
	instructions *pins.Definition
	kept         map[string]bool // the hashes of what this run has stored for review
	unsaved      []pins.Definition
	placeholder  bool // the client's last list of tools had it
}

// A list is one kind's.
type list struct {
	latest  *reading                // the last whole one, or nil if it may be out of date
	held    bool                    // something in the last whole one was
	changes int                     // how often the server has said that it changed
	open    map[string]*reading     // those under way, by the cursor of their next page
	waiting []func(*reading, error) // for a listing of our own
}

// A reading is one pass over a list's pages.
type reading struct {
	pins.Listing
	usable  map[string]bool
	held    bool
	changes int // the list's, when it began; -1 if it did not begin at the first page
}

func (p *pinning) list(kind pins.Kind) *list {
	if p.lists == nil {
		p.lists = map[pins.Kind]*list{pins.Tool: {}, pins.Prompt: {}}
	}
	return p.lists[kind]
}

func (p *pinning) forgetLists() {
	for _, l := range p.lists {
		l.latest, l.held, l.changes = nil, false, l.changes+1
	}
}

// reloadPins reports whether the pins differ from those in use.
func (g *Guard) reloadPins() bool {
	before := g.pins.approved
	approved, err := pins.Approved(g.Dirs, g.Server)
	g.pins.approved, g.pins.damaged, g.pins.scanner, g.pins.clean = approved, err != nil, nil, map[string]string{}
	if err != nil {
		g.deny(audit.Definition, "load", "", term.OneLine(err))
	}
	if d := g.pins.instructions; d != nil && approved.Has(*d) {
		g.pins.instructions = nil
	}
	return before != nil && !maps.EqualFunc(before, approved, slices.Equal)
}

// approvedPins reads the pins at their first use.
func (g *Guard) approvedPins() pins.Set {
	if g.pins.approved == nil {
		g.reloadPins()
	}
	return g.pins.approved
}

// objection says why a definition must be withheld, or returns "". Annotations count for nothing.
func (g *Guard) objection(d pins.Definition, siblings map[string]int) string {
	older := g.approvedPins()[d.ID()]
	switch {
	case d.Problem != "":
		return d.Problem
	case g.pins.approved.Has(d):
		return ""
	case d.Kind == pins.Tool && g.Profile.Tools.IsUnpinned(d.Name) && !g.pins.damaged:
		if g.pins.scanner == nil {
			g.pins.scanner = pins.NewScanner(g.Dirs, g.Server, func(tool string) bool {
				return siblings[tool] > 0 || g.pins.approved[pins.ID{Kind: pins.Tool, Name: tool}] != nil
			})
		}
		if g.pins.clean[d.Name] == d.Hash {
			return ""
		}
		if findings := g.pins.scanner.Scan(d); len(findings) > 0 {
			return fmt.Sprintf("it is unpinned, and flagged (%s): sha256 %s", findings[0].Rule, d.Hash)
		}
		if len(g.pins.clean) < 100 {
			g.pins.clean[d.Name] = d.Hash
		}
		return ""
	case len(older) > 0:
		return fmt.Sprintf("it changed from sha256 %s to %s", older[len(older)-1].Hash, d.Hash)
	}
	return "it is new: sha256 " + d.Hash
}

// withhold logs a definition, and reports whether it should be stored for review.
func (g *Guard) withhold(d pins.Definition, why string) bool {
	const maxKept = 4000 // for a list that changes at every request
	g.deny(audit.Definition, "withhold", d.Title(), why)
	if d.Problem != "" || g.pins.kept[d.Hash] || len(g.pins.kept) >= maxKept {
		return false
	}
	if g.pins.kept == nil {
		g.pins.kept = map[string]bool{}
	}
	g.pins.kept[d.Hash] = true
	return true
}

func (g *Guard) keep(definitions ...pins.Definition) {
	if len(definitions) > 0 {
		_ = pins.Hold(g.Dirs, g.Server, definitions) // the log has them, and a review starts the server itself
	}
}

// pinInstructions takes out instructions that are not approved.
func (g *Guard) pinInstructions(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Server || m.Request == nil || !isHello(m.Request) || m.Failed || !pins.HasText(m.Body.Get("instructions")) {
		return pass()
	}
	d := pins.Read(pins.Instructions, m.Body.Get("instructions"))
	why := g.objection(d, nil)
	if why == "" {
		return pass()
	}
	if g.pins.instructions = &d; g.withhold(d, why) {
		g.keep(d)
	}
	return replace(m.WithBody(uncached(m.Request, m.Body.With("instructions", nil))))
}

// read checks one page, and returns the entries that the client may see, and whether they are the server's bytes.
func (g *Guard) read(r *reading, page jsonrpc.Object) (entries []jsontext.Value, same bool, err error) {
	definitions, raw, err := r.Add(page)
	if err != nil {
		g.deny(audit.Definition, "list", r.Kind.Key(), err.Error())
		return nil, false, err
	}
	var held []pins.Definition
	prefix := ""
	if r.Kind == pins.Tool {
		prefix = g.Profile.Tools.Prefix
	}
	for i, d := range definitions {
		if r.Kind == pins.Tool && !g.Profile.Tools.Offers(d.Name) {
			continue
		}
		why := g.objection(d, r.Names)
		r.usable[d.Name] = why == ""
		if why != "" {
			r.held = true
			if g.withhold(d, why) {
				held = append(held, d)
			}
			continue
		}
		entry := raw[i]
		if r.Kind == pins.Tool {
			entry = admitNotes(entry)
		}
		if prefix != "" {
			entry = object(entry).With("name", jsonrpc.Quote(prefix+d.Name)).JSON()
		}
		entries = append(entries, entry)
	}
	// The store is rewritten whole, so later pages wait for the last.
	if g.pins.unsaved = append(g.pins.unsaved, held...); pins.NextCursor(page) == nil || len(r.Names) <= len(raw) || len(g.pins.unsaved) > 200 {
		g.keep(g.pins.unsaved...)
		g.pins.unsaved = nil
	}
	if l := g.pins.list(r.Kind); pins.NextCursor(page) == nil && r.changes >= 0 {
		if l.held = r.held; r.changes == l.changes {
			l.latest = r
		}
	}
	return entries, slices.EqualFunc(entries, raw, func(a, b jsontext.Value) bool { return bytes.Equal(a, b) }), nil
}

func (g *Guard) newReading(kind pins.Kind) *reading {
	return &reading{Listing: pins.Listing{Kind: kind, Known: g.approvedPins().BySent()}, usable: map[string]bool{}, changes: g.pins.list(kind).changes}
}

// pinLists takes what is not approved out of every list of tools and prompts.
func (g *Guard) pinLists(m *jsonrpc.Message) verdict {
	for _, kind := range [...]pins.Kind{pins.Tool, pins.Prompt} {
		switch l := g.pins.list(kind); {
		case m.From != jsonrpc.Server:
		case m.Method == kind.Changed():
			l.latest, l.changes = nil, l.changes+1
		case m.Request != nil && m.Request.Method == kind.Method() && !m.Failed && g.zone.off == "":
			return g.filterPage(kind, l, m)
		}
	}
	return pass()
}

func (g *Guard) filterPage(kind pins.Kind, l *list, m *jsonrpc.Message) verdict {
	const maxOpen = 16
	r := g.newReading(kind)
	if cursor := m.Request.Body.Get("cursor"); cursor != nil && cursor.Kind() != 'n' {
		if before := l.open[jsonrpc.Key(cursor)]; before != nil { // two may be reading side by side
			*r = *before
			r.Names, r.usable = maps.Clone(before.Names), maps.Clone(before.usable)
		} else {
			r.changes, l.latest = -1, nil
		}
	}
	entries, same, err := g.read(r, m.Body)
	if err != nil {
		l.latest = nil
		return refuse(err.Error())
	}
	if next := pins.NextCursor(m.Body); next != nil {
		if len(l.open) >= maxOpen || l.open == nil {
			l.open = map[string]*reading{}
		}
		if r.held {
			l.latest = nil
		}
		l.open[jsonrpc.Key(next)] = r
	} else if held := r.held || g.anyHeld(); kind == pins.Tool {
		if g.pins.placeholder = held; held {
			entries, same = append(entries, g.placeholder()), false
		}
	} else if held && !g.pins.placeholder {
		g.announce("tools")
	}
	body := uncached(m.Request, m.Body)
	if !same {
		body = body.With(kind.Key(), jsonrpc.Array(entries))
	}
	if same && !isModern(m.Request) {
		return pass()
	}
	return replace(m.WithBody(body))
}

func (g *Guard) anyHeld() bool {
	return g.pins.instructions != nil || g.pins.list(pins.Tool).held || g.pins.list(pins.Prompt).held
}

func (g *Guard) placeholderName() string {
	name := pins.Reserved + "approve_" + strings.ReplaceAll(g.Server, ".", "_")
	return name[:min(len(name), 64)]
}

func (g *Guard) heldText() string {
	return fmt.Sprintf("Some of what the server %q offers is new or has changed, and is withheld until the user has read it. Ask the user to run `corral approve %s` in a terminal.", g.Server, g.Server)
}

// placeholder is a tool that has no word of the server's.
func (g *Guard) placeholder() jsontext.Value {
	return jsonrpc.Object{
		{Name: "name", Value: jsonrpc.Quote(g.placeholderName())},
		{Name: "description", Value: jsonrpc.Quote(g.heldText() + " This tool does nothing.")},
		{Name: "inputSchema", Value: jsontext.Value(`{"type":"object","properties":{}}`)},
	}.JSON()
}
