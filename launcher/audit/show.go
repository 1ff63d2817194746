package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"corral/launcher/display"
)

// A Printer shows events to a person, under a heading for each day.
type Printer struct {
	Screen *display.Screen
	Brief  bool // with no headings and no fixes
	day    string
}

// Print shows one event and, for a denial, what would allow it.
func (p *Printer) Print(e Event) {
	when := e.Time.Local()
	if day := when.Format(time.DateOnly); day != p.day && !p.Brief {
		p.day = day
		p.Screen.Say(display.Bold, day)
	}
	word, style := e.Event, display.Dim
	switch e.Event {
	case Denied:
		word, style = "blocked", display.Yellow
	case Flagged:
		style = display.Yellow
	}
	if e.Sensitive != "" {
		word, style = "BLOCKED", display.Red
	}
	parts := []string{e.Server, word, e.Action, target(e)}
	if e.Event == Call {
		style = display.Plain
		parts = []string{e.Server, word, target(e), string(e.Arguments), e.Verdict}
		parts = append(parts, fmt.Sprintf("%.1f ms", e.Duration), fmt.Sprint(e.Size, " bytes"))
		if e.Error {
			parts = append(parts, "error")
		}
		e.Reason = display.Inert(string(e.Result)) // a refusal's reason is in its denial
	}
	if e.Status != nil {
		parts = append(parts, fmt.Sprint("status ", *e.Status))
	}
	if e.Count > 1 {
		parts = append(parts, fmt.Sprint("×", e.Count))
	}
	if e.Tool != "" {
		parts = append(parts, "during "+display.Inert(e.Tool))
	}
	const indent = "          "
	parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" })
	p.Screen.Quoted(style, when.Format(time.TimeOnly)+"  ", strings.Join(parts, "  "))
	switch {
	case e.Sensitive != "":
		p.Screen.Item(display.Red, indent, "an attempt on "+e.Sensitive+"; corral never suggests allowing that")
	case p.Brief:
	case e.Fix != "":
		if e.Kind == Definition {
			p.Screen.Quoted(display.Plain, indent, e.Reason)
		}
		p.Screen.Verbatim(display.Plain, indent+"to allow: "+cmp.Or(e.Allow.Command(e.Server), e.Fix))
	case e.Reason != "":
		p.Screen.Quoted(display.Plain, indent, e.Reason)
	}
}

// target returns what an event is about, in quotes if it is a server's words and more than one.
func target(e Event) string {
	text := display.Inert(e.Target)
	chosen := e.Kind == File || e.Kind == Elicitation
	if chosen && strings.Contains(e.Target, " ") {
		return strconv.Quote(text)
	}
	return text
}
