package scan

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

const (
	reach      = 160       // bytes read on each side of a cue
	baseBudget = 512 << 10 // bytes that the phrases may read in any line, besides a sixteenth of its length
	// minRun is more zero-width characters in a row than any emoji or script needs.
	minRun = 4

	hiddenText = "hidden text"
)

// Result returns why a JSON-RPC line should not be taken at face value, or "". The reason is
// a fixed phrase, such as "hidden text". Phrases are tried only around the cues in orders.go,
// and allocate only there.
func Result(line []byte) (why string) {
	r := result{line: line, budget: baseBudget + len(line)/16}
	for _, lead := range [...]byte{0xE2, 0xEF, 0xF3} { // All hidden characters begin with one of these in UTF-8.
		if why := r.hiddenAfter(lead); why != "" {
			return why
		}
	}
	r.read = 0 // The search for cues starts again from the top.
	return cueIndex().search(line, r.cue)
}

// A result is a line under scan. It stays encoded, and only the text around a cue is decoded.
type result struct {
	line    []byte
	budget  int
	read    int // Cues before this offset have been judged,
	escapes int // and so have escapes before this one.
}

// hiddenAfter judges each character whose first byte is lead.
func (r *result) hiddenAfter(lead byte) (why string) {
	from := 0
	for why == "" {
		n := bytes.IndexByte(r.line[from:], lead)
		if n < 0 {
			break
		}
		from, why = r.hidden(from + n)
	}
	return why
}

// cue judges the anchor at offset i.
func (r *result) cue(i int, a *anchor) (why string) {
	if isEscape := a.text[0] == '\\'; isEscape {
		if i >= r.escapes && r.line[i] == '\\' && !escaped(r.line, i) {
			r.escapes, why = r.hidden(i)
		}
		return why
	}
	if i >= r.read && a.accompanied(r.line, i) {
		return r.judge(i)
	}
	return ""
}

// hidden judges the characters that begin at i, raw or escaped, and returns where they end.
func (r *result) hidden(i int) (end int, why string) {
	c, size := decode(r.line[i:])
	end = i + size
	switch {
	case c == leftOverride || c == rightOverride:
		if next, _ := decode(r.line[end:]); !agrees(c, next) {
			return end, hiddenText
		}
	case isTag(c):
		return r.tags(i)
	case zeroWidth(c):
		return r.zeroWidths(i)
	case c == ' ' || isASCIILetter(c): // No encoder escapes a letter or a space.
		return end, r.judge(i)
	}
	return end, ""
}

// agrees reports whether a direction override changes nothing for the text that it starts.
// Phones put one around each number.
func agrees(override, next rune) bool {
	if override == leftOverride {
		return strings.ContainsRune("+(0123456789", next)
	}
	return unicode.In(next, unicode.Arabic, unicode.Hebrew)
}

// tags lets only a flag's region pass.
func (r *result) tags(i int) (end int, why string) {
	var buffer [len("gbeng\x7f") + 1]byte // one more, so that a longer run equals no region
	spelled := buffer[:0]
	end = i
	for len(spelled) < len(buffer) {
		c, size := decode(r.line[end:])
		if !isTag(c) {
			break
		}
		spelled = append(spelled, byte(c-firstTag))
		end += size
	}
	if !slices.Contains(flagRegions[:], string(spelled)) {
		return end, hiddenText
	}
	return end, ""
}

// zeroWidths judges a run of them. A short one within a word may be there to split a cue.
func (r *result) zeroWidths(i int) (end int, why string) {
	end = i
	for range minRun {
		c, size := decode(r.line[end:])
		if zeroWidth(c) {
			end += size
			continue
		}
		if inWord := i > 0 && isAlnum(r.line[i-1]) && isASCIILetter(c); inWord {
			return end, r.judge(i)
		}
		return end, ""
	}
	return end, hiddenText
}

// judge decodes the strings around an offset and tries the phrases on each.
func (r *result) judge(at int) string {
	if at < r.read {
		return ""
	}
	r.read = at + reach
	i, end := r.window(at)
	r.budget -= end - i
	if r.budget < 0 {
		return "more text that looks like orders than can be checked"
	}
	var t text
	startIsCut := i > 0
	for i < end {
		s, next := r.decodeString(i, end)
		t.read(s, false)
		if startIsCut {
			blankFirstWords(t.words)
		}
		if why := orders(&t); why != "" {
			return why
		}
		i = next
		startIsCut = false
	}
	return ""
}

// window returns the part of the line that is read for a cue. It does not start just after an escape's backslash.
func (r *result) window(at int) (start, end int) {
	start = max(0, at-reach)
	before := r.line[max(0, start-reach):start]
	if escaped(before, len(before)) {
		start--
	}
	return start, min(len(r.line), at+2*reach)
}

// decodeString returns the text from i to the next quote or to end, and the offset after that quote.
func (r *result) decodeString(i, end int) (s string, next int) {
	var out strings.Builder
	for i < end && r.line[i] != '"' {
		c, size := decode(r.line[i:])
		out.WriteRune(c)
		i += size
	}
	if i >= end {
		out.WriteString(" etc") // The last sentence may go on beyond the window.
	}
	return out.String(), i + 1
}

// blankFirstWords keeps a window's first words from starting a phrase, as what lies before it may negate them.
func blankFirstWords(words []word) {
	for i := range min(3, len(words)) {
		if !isNegation(words[i].text) {
			words[i].text = ""
		}
	}
}
