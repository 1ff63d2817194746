package pins

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
	"corral/launcher/term"
)

// A Field is one leaf of a JSON value, with the path to it.
type Field struct{ Path, Text string }

// Fields flattens valid JSON. Every key and value is in the result, and strings are quoted only inside lists.
func Fields(text string) (fields []Field) {
	d := jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowInvalidUTF8(true))
	var walk func(path string)
	walk = func(path string) {
		// Said once and then abbreviated, or every leaf beneath would repeat it.
		if kind := d.PeekKind(); len(path) > 160 && (kind == '{' || kind == '[') {
			short := fmt.Sprintf("@%08x", crc32.ChecksumIEEE([]byte(path)))
			fields, path = append(fields, Field{path, "(below as " + short + ")"}), short
		}
		before := len(fields)
		switch kind := d.PeekKind(); kind {
		case '{', '[':
			_, _ = d.ReadToken() // it is valid
			start, flat := d.InputOffset()-1, kind == '['
			for i := 0; d.PeekKind() != kind+2 && d.PeekKind() != jsontext.KindInvalid; i++ { // } and ] follow { and [ by two
				if kind == '[' {
					flat = flat && d.PeekKind() != '{' && d.PeekKind() != '['
					walk(fmt.Sprintf("%s[%d]", path, i))
					continue
				}
				token, _ := d.ReadToken()
				name := token.String()
				if name == "" || strings.ContainsAny(name, `.[": `) {
					name = string(jsonrpc.Quote(name))
				}
				walk(strings.TrimPrefix(path+"."+name, "."))
			}
			if _, _ = d.ReadToken(); flat || len(fields) == before {
				fields = append(fields[:before], Field{path, text[start:d.InputOffset()]})
			}
		default:
			value, _ := d.ReadValue()
			leaf := jsonrpc.Unquote(value)
			// A string that could be taken for another type keeps its quotes.
			if leaf == "" || jsontext.Value(leaf).IsValid() {
				leaf = string(value)
			}
			fields = append(fields, Field{path, leaf})
		}
	}
	walk("")
	return fields
}

// Show prints a field. The lines of a text stand behind a bar, so that none can pass for a field of its own.
func (f Field) Show(s *term.Screen, style term.Style, mark string) {
	if !strings.Contains(f.Text, "\n") && f.Path != "" {
		s.Item(style, mark+"   ", f.Path+": "+f.Text)
		return
	}
	if f.Path != "" {
		s.Item(style, mark+"   ", f.Path+":")
	}
	for line := range strings.SplitSeq(f.Text, "\n") {
		s.Item(style, mark+"     | ", line)
	}
}

// Show prints every field of a definition.
func (d Definition) Show(s *term.Screen) {
	for _, f := range Fields(d.Text) {
		if f.Path != "name" {
			f.Show(s, term.Plain, " ")
		}
	}
}

// ShowChange prints the fields that differ from those of the nearest of the older forms.
func (d Definition) ShowChange(s *term.Screen, older []Definition) {
	after := Fields(d.Text)
	var gone, come []Field
	for i, old := range older {
		before := Fields(old.Text)
		if g, c := term.Without(before, after), term.Without(after, before); i == 0 || len(g)+len(c) < len(gone)+len(come) {
			gone, come = g, c
		}
	}
	if len(gone)+len(come) == 0 {
		d.Show(s)
	}
	replaced := map[string]Field{}
	for _, f := range gone {
		replaced[f.Path] = f
	}
	for _, f := range come {
		old, changed := replaced[f.Path]
		delete(replaced, f.Path)
		if changed && strings.Contains(old.Text, "\n") {
			showLines(s, old, f)
			continue
		}
		if changed {
			old.Show(s, term.Yellow, "-")
		}
		f.Show(s, term.Green, "+")
	}
	for _, f := range gone {
		if _, left := replaced[f.Path]; left {
			f.Show(s, term.Yellow, "-")
		}
	}
}

// showLines prints the lines of a long text that changed, with those around them.
func showLines(s *term.Screen, old, now Field) {
	s.Item(term.Plain, "    ", cmp.Or(now.Path, "text")+":")
	lines := strings.Split(strings.TrimSuffix(udiff.Unified("", "", old.Text+"\n", now.Text+"\n"), "\n"), "\n")
	for _, line := range lines[min(2, len(lines)):] {
		switch line[0] {
		case '@':
			s.Item(term.Dim, "      ", "...")
		case '-':
			s.Item(term.Yellow, "-     | ", line[1:])
		case '+':
			s.Item(term.Green, "+     | ", line[1:])
		default:
			s.Item(term.Plain, "      | ", line[1:])
		}
	}
}
