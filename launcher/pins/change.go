package pins

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"corral/launcher/term"
)

// ShowChange prints the lines that differ from those of the nearest of the older forms, and marks the changed words.
// Old and new words never share a line, so a server that writes the marks itself cannot make a word look removed.
func (d Definition) ShowChange(s *term.Screen, older []Definition) {
	old := d.nearest(older)
	before := outlineOf(old).lines()
	after := outlineOf(d).lines()
	if slices.Equal(before, after) { // the change is in what an outline leaves out
		before = fieldLines(old)
		after = fieldLines(d)
	}
	changes := differences(before, after)
	if len(changes) == 0 {
		d.Show(s)
		return
	}
	p := printer{screen: s}
	done := 0 // lines of after
	for _, c := range changes {
		p.context(after[done:c.ReplStart], done > 0, true)
		gone, come := markWords(before[c.Start:c.End], after[c.ReplStart:c.ReplEnd])
		for _, l := range gone {
			p.print(term.Yellow, "-", l)
		}
		for _, l := range come {
			p.print(term.Green, "+", l)
		}
		done = c.ReplEnd
	}
	p.context(after[done:], true, false)
}

// context prints, of lines that did not change, the signature and those next to a change.
func (p *printer) context(lines []line, afterChange, beforeChange bool) {
	skipping := false
	for i, l := range lines {
		follows := afterChange && i == 0
		precedes := beforeChange && i == len(lines)-1
		shown := l.isSignature || follows || precedes
		if shown {
			p.print(term.Plain, " ", l)
		} else if !skipping {
			p.print(term.Dim, " ", line{text: "..."})
		}
		skipping = !shown
	}
}

// nearest returns the older form that has the fewest fields different.
func (d Definition) nearest(older []Definition) Definition {
	after := Fields(d.Text)
	distance := func(old Definition) int {
		before := Fields(old.Text)
		return len(term.Without(before, after)) + len(term.Without(after, before))
	}
	return slices.MinFunc(older, func(a, b Definition) int { return distance(a) - distance(b) })
}

// fieldLines has every key and value, and the blank space too.
func fieldLines(d Definition) (lines []line) {
	for _, f := range Fields(d.Text) {
		lines = append(lines, line{about: f.Path, text: quote(f.Text)})
	}
	return lines
}

// differences returns the runs in which two sequences differ.
func differences[T comparable](before, after []T) []lcs.Diff {
	numbers := map[T]rune{}
	number := func(items []T) (numbered []rune) {
		for _, item := range items {
			if _, known := numbers[item]; !known {
				numbers[item] = rune(len(numbers))
			}
			numbered = append(numbered, numbers[item])
		}
		return numbered
	}
	return lcs.DiffRunes(number(before), number(after))
}

// markWords returns the lines with [-these-] around the words that went, and {+these+} around those that came.
func markWords(before, after []line) (gone, come []line) {
	if len(before) == 0 || len(after) == 0 {
		return before, after
	}
	oldWords := wordsOf(before)
	newWords := wordsOf(after)
	removed := make([]bool, len(oldWords))
	added := make([]bool, len(newWords))
	for _, c := range differences(oldWords, newWords) {
		for i := c.Start; i < c.End; i++ {
			removed[i] = true
		}
		for i := c.ReplStart; i < c.ReplEnd; i++ {
			added[i] = true
		}
	}
	return marked(before, removed, "[-", "-]"), marked(after, added, "{+", "+}")
}

func wordsOf(lines []line) (words []string) {
	for _, l := range lines {
		words = append(words, strings.Split(l.text, " ")...)
	}
	return words
}

// marked encloses each run of changed words. Changed has an entry for each of wordsOf(lines).
func marked(lines []line, changed []bool, opening, closing string) []line {
	lines = slices.Clone(lines)
	for n, l := range lines {
		words := strings.Split(l.text, " ")
		for i := range words {
			if !changed[i] {
				continue
			}
			if i == 0 || !changed[i-1] {
				words[i] = opening + words[i]
			}
			if i == len(words)-1 || !changed[i+1] {
				words[i] += closing
			}
		}
		lines[n].text = strings.Join(words, " ")
		changed = changed[len(words):]
	}
	return lines
}
