package flow

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// A scalar is a string of some JSON, with its escapes and without its quotes, or a number.
type scalar struct {
	text  string
	isKey bool
}

// asString spares a copy of bytes that do not change while the string is in use.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// scalarsIn yields them in order. Many results hold their text twice, for old clients and for new, so a long one comes only once.
func scalarsIn(values ...jsontext.Value) iter.Seq[scalar] {
	const long = 64
	return func(yield func(scalar) bool) {
		taken := map[string]bool{}
		for _, value := range values {
			d := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
			for s, found := nextScalar(d, value); found; s, found = nextScalar(d, value) {
				if taken[s.text] {
					continue
				}
				if len(s.text) >= long {
					taken[s.text] = true
				}
				if !yield(s) {
					return
				}
			}
		}
	}
}

func nextScalar(d *jsontext.Decoder, value jsontext.Value) (s scalar, found bool) {
	for {
		within, count := d.StackIndex(d.StackDepth())
		start := d.InputOffset()
		token, err := d.ReadToken()
		if err != nil {
			return scalar{}, false
		}
		text := strings.TrimLeft(asString(value[start:d.InputOffset()]), ",: \t\r\n")
		switch token.Kind() {
		case '0':
			return scalar{text: text}, true
		case '"':
			return scalar{text: text[1 : len(text)-1], isKey: within == '{' && count%2 == 0}, true
		}
	}
}

// textsOf returns a call's arguments as text, a line for each scalar. A copy of JSON has
// its keys, and a copy that was cut into several arguments has not, so it is read both ways.
func textsOf(arguments jsontext.Value) []string {
	var values, all []string
	for s := range scalarsIn(arguments) {
		all = append(all, s.text)
		if !s.isKey {
			values = append(values, s.text)
		}
	}
	valuesOnly := strings.Join(values, "\n")
	withKeys := strings.Join(all, "\n")
	keysAreShort := len(withKeys)-len(valuesOnly) <= shortestCredential // as a lone "url" is
	if keysAreShort {
		return []string{valuesOnly}
	}
	return []string{valuesOnly, withKeys}
}

// piecesOf yields a result as text without escapes, some whole lines at a time. Each piece takes
// the memory of the last: a copy of a large result would cost more than all its fingerprints.
func piecesOf(result []jsontext.Value) iter.Seq[string] {
	const size = 32 << 10
	return func(yield func(string) bool) {
		var piece []byte
		afterKey := false
		for s := range scalarsIn(result...) {
			if afterKey && isShortValue(s) { // it reads as it would in JSON that came as text
				s.text = `"` + s.text + `"`
			}
			afterKey = s.isKey
			for len(piece)+len(s.text) > size && !s.isKey {
				end := lineEnd(s.text, size)
				if !yield(asString(appendUnescaped(piece, s.text[:end]))) {
					return
				}
				piece = slices.Grow(piece[:0], 2*size)
				s.text = s.text[end:]
			}
			piece = appendUnescaped(piece, s.text)
			if s.isKey {
				piece = append(piece, ':')
			}
			piece = append(piece, '\n')
		}
		yield(asString(piece))
	}
}

func isShortValue(s scalar) bool {
	const longest = 256
	return !s.isKey && len(s.text) <= longest && !strings.Contains(s.text, `\`)
}

// lineEnd returns the end of the first line of an escaped text that reaches an offset.
func lineEnd(text string, offset int) int {
	const newline = `\n`
	if offset < len(text) {
		if at := strings.Index(text[offset:], newline); at >= 0 {
			return offset + at + len(newline)
		}
	}
	return len(text)
}
