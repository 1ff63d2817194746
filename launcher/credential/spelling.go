package credential

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
)

// A spelling is every way to write one value: as it is, URL-encoded, JSON-encoded once or
// twice, or in any mixture. It lists the forms of each character, longest first.
type spelling [][]string

// spell returns a value's spelling. The characters in bare are looked for only as they are.
func spell(value, bare string) spelling {
	var s spelling
	known := map[string][]string{} // a private key has thousands of characters, and few different ones
	for character := range strings.SplitSeq(value, "") {
		if strings.Contains(bare, character) {
			known[character] = []string{character}
		} else if known[character] == nil {
			known[character] = forms(character)
		}
		s = append(s, known[character])
	}
	return s
}

// forms returns the ways to write one character, longest first.
func forms(character string) []string {
	all := append(urlEscapes(character), character)
	for _, once := range jsonEscapes(character) {
		twice := strings.ReplaceAll(strings.ReplaceAll(once, `\`, `\\`), `"`, `\"`)
		all = append(all, once, twice, strings.ReplaceAll(twice, "/", `\/`))
	}
	slices.SortFunc(all, longestFirst)
	return slices.Compact(all)
}

func longestFirst(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) }

func urlEscapes(character string) []string {
	var escape string
	for _, b := range []byte(character) {
		escape += fmt.Sprintf("%%%02x", b)
	}
	escapes := []string{escape, strings.ToUpper(escape)}
	if character == " " {
		escapes = append(escapes, "+")
	}
	return escapes
}

func jsonEscapes(character string) []string {
	var lower, upper string
	for _, unit := range utf16.Encode([]rune(character)) {
		lower += fmt.Sprintf(`\u%04x`, unit)
		upper += fmt.Sprintf(`\u%04X`, unit)
	}
	escapes := []string{lower, upper}
	short := map[string]string{`"`: `\"`, `\`: `\\`, "/": `\/`, "\b": `\b`, "\f": `\f`, "\n": `\n`, "\r": `\r`, "\t": `\t`}
	if escape, ok := short[character]; ok {
		escapes = append(escapes, escape)
	}
	return escapes
}

// inBase64 returns what is sure to appear when a longer text that holds value is put in
// base64. There are three answers, as the value may start at any byte of a group.
func inBase64(value string) (encoded [3]string) {
	for skip := range encoded {
		rest := value[skip:]
		wholeGroups := rest[:len(rest)-len(rest)%3]
		encoded[skip] = base64.StdEncoding.EncodeToString([]byte(wholeGroups))
	}
	return encoded
}

// cut returns what follows the value, if text begins with it. It backtracks only
// at a % or a backslash of the value's own, which the server does not choose.
func (s spelling) cut(text []byte) (rest []byte, found bool) {
	if len(s) == 0 {
		return text, true
	}
	for _, form := range s[0] {
		if !begins(text, form) {
			continue
		}
		if rest, found := s[1:].cut(text[len(form):]); found {
			return rest, true
		}
	}
	return nil, false
}

// mayBegin reports whether text begins with the value, or could once more of it has come.
func (s spelling) mayBegin(text []byte) bool {
	if len(s) == 0 {
		return true
	}
	return slices.ContainsFunc(s[0], func(form string) bool {
		if len(text) < len(form) {
			return strings.HasPrefix(form, string(text))
		}
		return begins(text, form) && s[1:].mayBegin(text[len(form):])
	})
}

func begins(text []byte, form string) bool {
	return len(text) >= len(form) && text[0] == form[0] && string(text[:len(form)]) == form
}

// longest returns the most bytes that the value can take.
func (s spelling) longest() (length int) {
	for _, forms := range s {
		length += len(forms[0])
	}
	return length
}

// lowered returns the spelling as it is in a text that was put in small letters.
func (s spelling) lowered() spelling {
	lowered := make(spelling, len(s))
	for i, forms := range s {
		for _, form := range forms {
			if form := strings.ToLower(form); !slices.Contains(lowered[i], form) {
				lowered[i] = append(lowered[i], form)
			}
		}
	}
	return lowered
}
