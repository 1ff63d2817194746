package pins

import (
	"strings"

	"corral/launcher/term"
)

// A line is one line of a note, or the signature.
type line struct {
	about, text string
	isSignature bool
}

// lines leaves out blank lines and the space around each, which hold no word. The scan reports padding.
func (o outline) lines() (lines []line) {
	if o.signature != "" {
		lines = append(lines, line{text: o.signature, isSignature: true})
	}
	for _, n := range o.notes {
		for text := range strings.Lines(n.text) {
			if text := strings.Trim(text, " \t\r\n"); text != "" {
				lines = append(lines, line{about: n.about, text: text})
			}
		}
	}
	return lines
}

// A printer indents all that a server wrote, so that none of it can pass for a line of corral's, or for another signature.
type printer struct {
	screen *term.Screen
	label  string // of the last line, which the next does not repeat
}

// print takes a mark of one character.
func (p *printer) print(style term.Style, mark string, l line) {
	label := mark + "     "
	if l.about != "" {
		label += l.about + "   "
	}
	switch {
	case l.isSignature:
		p.screen.Quoted(style, mark+" ", l.text)
	case l.about != "" && label == p.label:
		p.screen.Item(style, mark+"         ", l.text)
	default:
		p.screen.Item(style, label, l.text)
	}
	p.label = label
}

func (o outline) show(s *term.Screen) {
	p := printer{screen: s}
	for _, l := range o.lines() {
		style := term.Plain
		if l.isSignature {
			style = term.Bold
		}
		p.print(style, " ", l)
	}
}

// Show prints every word of a definition.
func (d Definition) Show(s *term.Screen) { outlineOf(d).show(s) }

// ShowAll prints every word of several definitions. Where a parameter is explained
// exactly as the last one of its name was, the text is not printed again.
func ShowAll(s *term.Screen, definitions []Definition) {
	last := map[string]string{} // by what it is about
	for _, d := range definitions {
		whole := outlineOf(d)
		brief := outline{signature: whole.signature}
		var repeated []string
		for _, n := range whole.notes {
			if n.about != "" && last[n.about] == n.text {
				repeated = append(repeated, n.about)
				continue
			}
			last[n.about] = n.text
			brief.notes = append(brief.notes, n)
		}
		brief.note("(as above)", strings.Join(repeated, ", "))
		if d.Kind == Instructions {
			s.Item(term.Bold, "  ", "its instructions:")
		}
		brief.show(s)
	}
}
