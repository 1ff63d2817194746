package credential

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
)

// A Masker replaces one server's credentials with "[corral: NAME masked]". It finds them as they
// are, URL-encoded, JSON-encoded once or twice, or in any mixture; not in base64, nor in pieces.
// A nil Masker masks nothing. It is safe for concurrent use.
type Masker struct {
	byFirst [256][]*credential // by each byte that one can begin with, longest first
	pairs   [1 << 16]uint8     // 1 for bytes that are neighbours in some spelling of a credential's head
	reach   int                // the longest spelling of a head
}

type credential struct {
	label      string
	characters [][]string // the spellings of each
}

// NewMasker returns a Masker for the credentials among a server's variables, or nil if there are none.
func NewMasker(variables map[string]string) *Masker {
	names := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		for _, value := range credentials(name, variables[name]) {
			names[value] = cmp.Or(names[value], name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	m, known := &Masker{}, map[rune][]string{}
	for _, value := range slices.SortedFunc(maps.Keys(names), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		c := &credential{label: label(names[value])}
		previous, reach := []string(nil), 0
		for i, r := range value {
			if known[r] == nil {
				known[r] = spellings(r)
			}
			c.characters = append(c.characters, known[r])
			if i < shortestMasked {
				m.addPairs(previous, known[r])
				previous, reach = known[r], reach+len(known[r][0])
			}
		}
		m.reach = max(m.reach, reach)
		for _, s := range c.characters[0] {
			if !slices.Contains(m.byFirst[s[0]], c) {
				m.byFirst[s[0]] = append(m.byFirst[s[0]], c)
			}
		}
	}
	return m
}

func (m *Masker) addPairs(previous, spellings []string) {
	for _, s := range spellings {
		for _, p := range previous {
			m.pairs[uint16(p[len(p)-1])|uint16(s[0])<<8] = 1
		}
		for i := 1; i < len(s); i++ {
			m.pairs[uint16(s[i-1])|uint16(s[i])<<8] = 1
		}
	}
}

// spellings returns the ways to write r, longest first.
func spellings(r rune) []string {
	all := []string{string(r)}
	if r == ' ' {
		all = append(all, "+")
	}
	var escapes []string
	for _, verb := range [...]string{"x", "X"} {
		percent, unicode := "", ""
		for _, b := range []byte(string(r)) {
			percent += fmt.Sprintf("%%%02"+verb, b)
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			unicode += fmt.Sprintf(`\u%04`+verb, unit)
		}
		all, escapes = append(all, percent), append(escapes, unicode)
	}
	if i := strings.IndexRune("\"\\/\b\f\n\r\t", r); i >= 0 {
		escapes = append(escapes, `\`+`"\/bfnrt`[i:i+1])
	}
	for _, e := range escapes {
		twice := strings.ReplaceAll(strings.ReplaceAll(e, `\`, `\\`), `"`, `\"`)
		all = append(all, e, twice, strings.ReplaceAll(twice, "/", `\/`))
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(all)
}

// Text returns s with its credentials masked.
func (m *Masker) Text(s string) string {
	if m == nil || len(s) < shortestMasked {
		return s
	}
	if masked, changed := m.mask([]byte(s), func(start, end int) (int, int) { return start, end }); changed {
		return string(masked)
	}
	return s
}

// JSON masks the credentials in the strings and keys of JSON text. It returns text itself if there are none.
func (m *Masker) JSON(text []byte) (masked []byte, changed bool) {
	if m == nil {
		return text, false
	}
	at, inString := 0, false
	// A match is widened to whole escapes, and dropped unless it lies within one string.
	return m.mask(text, func(start, end int) (int, int) {
		for size := unitSize(text[at:]); at+size <= start; size = unitSize(text[at:]) {
			inString, at = inString != (text[at] == '"'), at+size
		}
		stop := at
		for inString && stop < end && text[stop] != '"' {
			stop += unitSize(text[stop:])
		}
		if stop < end {
			return 0, 0
		}
		return at, stop
	})
}

// unitSize returns the length of the byte, escape or surrogate pair that JSON text begins with.
func unitSize(text []byte) int {
	switch {
	case len(text) < 2 || text[0] != '\\':
		return 1
	case text[1] != 'u' || len(text) < 6:
		return 2
	case len(text) >= 12 && text[2]|0x20 == 'd' && strings.IndexByte("89ab", text[3]|0x20) >= 0 && text[6] == '\\' && text[7] == 'u':
		return 12
	}
	return 6
}

// mask replaces each match, with the bounds that fit gives it; an end of 0 leaves it alone.
func (m *Masker) mask(text []byte, fit func(start, end int) (int, int)) (masked []byte, changed bool) {
	// At this stride, four bytes are sampled within the head of every occurrence.
	const stride = shortestMasked - 3
	copied, i := 0, 0
	for sample := 0; sample+4 <= len(text); sample += stride {
		four := binary.LittleEndian.Uint32(text[sample:])
		if m.pairs[uint16(four)]&m.pairs[uint16(four>>8)]&m.pairs[four>>16] == 0 {
			continue
		}
		start := sample
		for start > max(i, sample-m.reach) && m.pairs[binary.LittleEndian.Uint16(text[start-1:])] != 0 {
			start--
		}
		for i = max(i, start); i <= sample; i++ {
			for _, c := range m.byFirst[text[i]] {
				if end := match(c.characters, text, i); end > 0 {
					if start, end := fit(i, end); end > 0 {
						masked = append(append(masked, text[copied:start]...), c.label...)
						copied, i = end, end-1
						break
					}
				}
			}
		}
	}
	if masked == nil {
		return text, false
	}
	return append(masked, text[copied:]...), true
}

// match returns where the characters end if they stand at offset i, or else 0. It backtracks
// only at a % or a backslash of the credential's own, which the server does not choose.
func match(characters [][]string, text []byte, i int) int {
	if len(characters) == 0 {
		return i
	}
	for _, s := range characters[0] {
		if i < len(text) && text[i] == s[0] && bytes.HasPrefix(text[i:], []byte(s)) {
			if end := match(characters[1:], text, i+len(s)); end > 0 {
				return end
			}
		}
	}
	return 0
}
