package pins

import (
	"cmp"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"corral/launcher/term"
)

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
	gone, come := d.smallestChange(older)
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

// smallestChange returns the fields that went and came since the older form that is most like d.
func (d Definition) smallestChange(older []Definition) (gone, come []Field) {
	after := Fields(d.Text)
	for i, old := range older {
		before := Fields(old.Text)
		removed := term.Without(before, after)
		added := term.Without(after, before)
		if i == 0 || len(removed)+len(added) < len(gone)+len(come) {
			gone = removed
			come = added
		}
	}
	return gone, come
}

// showLines prints the lines of a long text that changed, with those around them.
func showLines(s *term.Screen, old, now Field) {
	s.Item(term.Plain, "    ", cmp.Or(now.Path, "text")+":")
	lines := strings.Split(strings.TrimSuffix(udiff.Unified("", "", old.Text+"\n", now.Text+"\n"), "\n"), "\n")
	const headerLines = 2 // which name the two files
	for _, line := range lines[min(headerLines, len(lines)):] {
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
