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
	if !strings.ContainsFunc(s, func(r rune) bool { return !isPlain(r) }) {
		return s
	}
	const (
		lookAlikes = "аеорсухіјѕԁһԛԝӏкмтАВЕКМНОРСТУХІЈЅ" + "αεικνορτυχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ" + "ıɡɑʼ"
		latin      = "aeopcyxijsdhqwlkmtABEKMHOPCTYXIJS" + "aeikvoptuxABEZHIKMNOPTYX" + "iga'"
	)
	return strings.Map(func(r rune) rune {
		switch {
		case isPlain(r):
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
	i := 0
	for i < len(s) {
		end := i + 1
		switch {
		case isAlnum(s[i]):
			end = wordEnd(s, i)
			words = append(words, word{strings.ReplaceAll(s[i:end], "'", ""), i, end, sentence})
		case s[i] == '@' && betweenAlnums(s, i):
			words = append(words, word{"@", i, end, sentence})
		case endsSentence(s[i:]):
			sentence++
		}
		i = end
	}
	return words
}

// wordEnd returns the end of the word that starts at i. An apostrophe within it is part of it.
func wordEnd(s string, i int) int {
	for i < len(s) {
		innerApostrophe := s[i] == '\'' && betweenAlnums(s, i)
		if !isAlnum(s[i]) && !innerApostrophe {
			break
		}
		i++
	}
	return i
}

func betweenAlnums(s string, i int) bool {
	return i > 0 && i+1 < len(s) && isAlnum(s[i-1]) && isAlnum(s[i+1])
}

// endsSentence reports whether s starts with a full stop or the like, an empty line, or an item of a list.
func endsSentence(s string) bool {
	switch s[0] {
	case '.', '!', '?':
		return len(s) > 1 && s[1] <= ' '
	}
	return strings.HasPrefix(s, "\n\n") || strings.HasPrefix(s, "\n- ")
}

// passage returns plain[start:end], widened to the spaces on either side.
func (t *text) passage(start, end int) string {
	// A long run before the match must not push it out of the excerpt.
	limit := start - maxExcerpt/3
	for start > 0 && t.plain[start-1] > ' ' {
		if start <= limit && utf8.RuneStart(t.plain[start]) {
			break
		}
		start--
	}
	for end < len(t.plain) && t.plain[end] > ' ' {
		end++
	}
	return t.plain[start:end]
}
