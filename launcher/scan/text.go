package scan

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"corral/launcher/term"
)

// A text is one string, in each form that a rule may want.
type text struct {
	raw     string
	plain   string // raw, normalised
	lower   string // plain in lower case, with the same offsets
	words   []word
	foreign map[string]string

	isProperty bool // it is the name of a field of a form
}

// A word is a run of letters and digits, or the "@" of a mail address.
type word struct {
	text       string // in lower case, without apostrophes
	start, end int    // in text.plain
	sentence   int
}

func (t *text) read(s string, isKey bool) {
	t.raw, t.plain = s, normalise(s)
	if isKey {
		t.plain = splitCamelCase(t.plain)
	}
	lower := []byte(t.plain)
	for i, c := range lower {
		if isUpper(c) {
			lower[i] += 'a' - 'A'
		}
	}
	t.lower = string(lower)
	t.words = appendWords(t.words[:0], t.lower)
}

// normalise undoes the disguises that a model reads through. NFKD equates what NFKC does,
// and leaves accents as marks that can be dropped.
func normalise(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r > '~' || r < ' ' && r != '\n' }) {
		return s
	}
	const (
		lookAlikes = "аеорсухіјѕԁһԛԝӏкмтАВЕКМНОРСТУХІЈЅ" + "αεικνορτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ" + "ıɡɑʼ"
		latin      = "aeopcyxijsdhqwlkmtABEKMHOPCTYXIJS" + "aeikvoptuxABEZHIKMNOPTYX" + "iga'"
	)
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r >= ' ' && r <= '~':
			return r
		case unicode.IsSpace(r):
			return ' '
		case term.Invisible(r) || unicode.Is(unicode.Mn, r):
			return -1
		case r == '’':
			return '\''
		}
		if i := strings.IndexRune(lookAlikes, r); i >= 0 {
			return rune(latin[i/2]) // Each look-alike takes two bytes.
		}
		return r
	}, norm.NFKD.String(s))
}

func splitCamelCase(s string) string {
	out := make([]byte, 0, len(s))
	for i := range len(s) {
		if i > 0 && isUpper(s[i]) && isLower(s[i-1]) {
			out = append(out, ' ')
		}
		out = append(out, s[i])
	}
	return string(out)
}

func appendWords(words []word, s string) []word {
	sentence := 0
	between := func(i int) bool { return i > 0 && i+1 < len(s) && isAlnum(s[i-1]) && isAlnum(s[i+1]) }
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case isAlnum(c):
			start := i
			for i+1 < len(s) && (isAlnum(s[i+1]) || s[i+1] == '\'' && between(i+1)) {
				i++
			}
			words = append(words, word{strings.ReplaceAll(s[start:i+1], "'", ""), start, i + 1, sentence})
		case c == '@' && between(i):
			words = append(words, word{"@", i, i + 1, sentence})
		case (c == '.' || c == '!' || c == '?') && i+1 < len(s) && s[i+1] <= ' ',
			strings.HasPrefix(s[i:], "\n\n"), strings.HasPrefix(s[i:], "\n- "):
			sentence++
		}
	}
	return words
}

// passage returns plain[start:end], widened to the spaces on either side.
func (t *text) passage(start, end int) string {
	for limit := start - maxExcerpt/3; start > 0 && t.plain[start-1] > ' ' && (start > limit || !utf8.RuneStart(t.plain[start])); {
		start--
	}
	for end < len(t.plain) && t.plain[end] > ' ' {
		end++
	}
	return t.plain[start:end]
}

func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool { return c >= 'a' && c <= 'z' }
func isAlnum(c byte) bool { return isLower(c) || isUpper(c) || c >= '0' && c <= '9' }
