package credential

import (
	"strconv"
)

// A jsonCursor goes through JSON text once, so that masking leaves it valid.
type jsonCursor struct {
	text     []byte
	at       int // never within an escape
	inString bool
}

// fit widens a match to whole escapes, and drops it unless it lies within one string.
func (c *jsonCursor) fit(match span) (span, bool) {
	for {
		next := c.at + unitSize(c.text[c.at:])
		if next > match.start {
			break
		}
		if c.text[c.at] == '"' {
			c.inString = !c.inString
		}
		c.at = next
	}
	end := c.at
	for c.inString && end < match.end && c.text[end] != '"' {
		end += unitSize(c.text[end:])
	}
	return span{c.at, end}, end >= match.end
}

// unicodeEscape is the length of \uXXXX.
const unicodeEscape = 6

// unitSize returns the length of the byte, escape or surrogate pair that JSON text begins with.
func unitSize(text []byte) int {
	switch {
	case len(text) < 2 || text[0] != '\\':
		return 1
	case !beginsUnicodeEscape(text):
		return 2
	case isHighSurrogate(text[2:unicodeEscape]) && beginsUnicodeEscape(text[unicodeEscape:]):
		return 2 * unicodeEscape
	}
	return unicodeEscape
}

func beginsUnicodeEscape(text []byte) bool { return len(text) >= unicodeEscape && begins(text, `\u`) }

func isHighSurrogate(hex []byte) bool {
	unit, _ := strconv.ParseUint(string(hex), 16, 16) // 0 if it is no number
	return 0xd800 <= unit && unit < 0xdc00
}
