package audit

import (
	"fmt"
	"slices"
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
	parts := []string{e.Server, word, e.Action, e.Target}
	if e.Event == Call {
		style = display.Plain
		parts = []string{e.Server, word, e.Target, string(e.Arguments), e.Verdict, fmt.Sprintf("%.1f ms", e.Duration), fmt.Sprint(e.Size, " bytes"), map[bool]string{true: "error"}[e.Error]}
		e.Reason = string(e.Result) // a refusal's reason is in its denial
	}
	if e.Status != nil {
		parts = append(parts, fmt.Sprint("status ", *e.Status))
	}
	if e.Count > 1 {
		parts = append(parts, fmt.Sprint("×", e.Count))
	}
	if e.Tool != "" {
		parts = append(parts, "during "+e.Tool)
	}
	const indent = "          "
	p.Screen.Item(style, when.Format(time.TimeOnly)+"  ", strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "  "))
	switch {
	case e.Sensitive != "":
		p.Screen.Item(display.Red, indent, "an attempt on "+e.Sensitive+"; corral never suggests allowing that")
	case p.Brief:
	case e.Fix != "":
		if e.Kind == Definition {
			p.Screen.Item(display.Plain, indent, e.Reason)
		}
		p.Screen.Verbatim(display.Plain, indent+"to allow: "+e.Fix)
	case e.Reason != "":
		p.Screen.Item(display.Plain, indent, e.Reason)
	}
}
