package audit

import (
	"cmp"
	"fmt"
	"slices"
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
	p.Screen.Quoted(styleOf(e), when.Format(time.TimeOnly)+"  ", summary(e))
	p.explain(e)
}

// explain prints the lines below an event's summary.
func (p *Printer) explain(e Event) {
	const indent = "          " // as wide as the time
	if e.Sensitive != "" {
		p.Screen.Item(term.Red, indent, "an attempt on "+e.Sensitive+"; corral never suggests allowing that")
		return
	}
	if p.Brief {
		return
	}
	detail := e.Reason
	if e.Event == Call {
		detail = term.Inert(string(e.Result)) // a refusal's reason is in its denial
	}
	switch {
	case e.Fix != "":
		if e.Kind == Definition || e.Kind == Flow {
			p.Screen.Quoted(term.Plain, indent, detail)
		}
		p.Screen.Verbatim(term.Plain, indent+"to allow: "+cmp.Or(e.Allow.Command(e.Server), e.Fix))
	case detail != "":
		p.Screen.Quoted(term.Plain, indent, detail)
	}
}

func styleOf(e Event) term.Style {
	switch {
	case e.Event == Call:
		return term.Plain
	case e.Sensitive != "":
		return term.Red
	case e.Evidence():
		return term.Yellow
	}
	return term.Dim
}

// outcome is the word that says what happened.
func outcome(e Event) string {
	switch {
	case e.Sensitive != "":
		return "BLOCKED"
	case e.Event == Denied:
		return "blocked"
	}
	return e.Event
}

// summary is an event's first line, after the time.
func summary(e Event) string {
	parts := []string{e.Server, outcome(e)}
	if e.Event == Call {
		parts = append(parts, target(e), string(e.Arguments), e.Verdict)
		parts = append(parts, fmt.Sprintf("%.1f ms", e.Duration), fmt.Sprint(e.Size, " bytes"))
		if e.Error {
			parts = append(parts, "error")
		}
	} else {
		parts = append(parts, e.Action, target(e))
	}
	if e.How != "" {
		parts = append(parts, "("+string(e.How)+")")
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
	parts = slices.DeleteFunc(parts, func(s string) bool { return s == "" })
	return strings.Join(parts, "  ")
}

// target returns what an event is about, in quotes if it is a server's words and more than one.
func target(e Event) string {
	text := term.Inert(e.Target)
	if e.Kind == Flow {
		return flowTarget(e.Action, text)
	}
	chosen := e.Kind == File || e.Kind == Elicitation
	if chosen && strings.Contains(e.Target, " ") {
		return term.Distrust(text).String()
	}
	return text
}

func flowTarget(action, source string) string {
	if action == Keep {
		return "fingerprints not kept"
	}
	return "with text from " + source
}
