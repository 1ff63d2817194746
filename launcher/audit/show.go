package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"corral/launcher/term"
)

// A Printer shows events to a person, under a heading for each day.
type Printer struct {
	Screen *term.Screen
	Brief  bool // with no headings and no fixes
	day    string
}

// Print shows one event and, for a denial, what would allow it.
func (p *Printer) Print(e Event) {
	when := e.Time.Local()
	if day := when.Format(time.DateOnly); day != p.day && !p.Brief {
		p.day = day
		p.Screen.Say(term.Bold, day)
	}
	word, style := e.Event, term.Dim
	switch e.Event {
	case Denied:
		word, style = "blocked", term.Yellow
	case Flagged:
		style = term.Yellow
	}
	if e.Sensitive != "" {
		word, style = "BLOCKED", term.Red
	}
	parts := []string{e.Server, word, e.Action, target(e)}
	if e.Event == Call {
		style = term.Plain
		parts = []string{e.Server, word, target(e), string(e.Arguments), e.Verdict}
		parts = append(parts, fmt.Sprintf("%.1f ms", e.Duration), fmt.Sprint(e.Size, " bytes"))
		if e.Error {
			parts = append(parts, "error")
		}
		e.Reason = term.Inert(string(e.Result)) // a refusal's reason is in its denial
	}
	if e.Status != nil {
		parts = append(parts, fmt.Sprint("status ", *e.Status))
	}
	if e.Count > 1 {
		parts = append(parts, fmt.Sprint("×", e.Count))
	}
	if e.Tool != "" {
		parts = append(parts, "during "+term.Inert(e.Tool))
	}
	const indent = "          "
	parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" })
	p.Screen.Quoted(style, when.Format(time.TimeOnly)+"  ", strings.Join(parts, "  "))
	switch {
	case e.Sensitive != "":
		p.Screen.Item(term.Red, indent, "an attempt on "+e.Sensitive+"; corral never suggests allowing that")
	case p.Brief:
	case e.Fix != "":
		if e.Kind == Definition {
			p.Screen.Quoted(term.Plain, indent, e.Reason)
		}
		p.Screen.Verbatim(term.Plain, indent+"to allow: "+cmp.Or(e.Allow.Command(e.Server), e.Fix))
	case e.Reason != "":
		p.Screen.Quoted(term.Plain, indent, e.Reason)
	}
}

// target returns what an event is about, in quotes if it is a server's words and more than one.
func target(e Event) string {
	text := term.Inert(e.Target)
	chosen := e.Kind == File || e.Kind == Elicitation
	if chosen && strings.Contains(e.Target, " ") {
		return strconv.Quote(text)
	}
	return text
}
