package scan

import (
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unitSize is the length of one \u escape in a JSON string.
const unitSize = len(`\u0000`)

// escaped reports whether an odd number of backslashes comes before offset i.
func escaped(line []byte, i int) bool {
	start := i
	for start > 0 && line[start-1] == '\\' {
		start--
	}
	return (i-start)%2 == 1
}

// decode returns the first character of a piece of a JSON string, and its size there.
func decode(b []byte) (rune, int) {
	if len(b) < 2 || b[0] != '\\' {
		return utf8.DecodeRune(b)
	}
	if c, ok := codeUnit(b); ok {
		if low, ok := codeUnit(b[unitSize:]); ok && utf16.DecodeRune(c, low) != utf8.RuneError {
			return utf16.DecodeRune(c, low), 2 * unitSize
		}
		return c, unitSize
	}
	const letters, controls = "bfnrt", "\b\f\n\r\t"
	if i := strings.IndexByte(letters, b[1]); i >= 0 {
		return rune(controls[i]), 2
	}
	return rune(b[1]), 2
}

func codeUnit(b []byte) (rune, bool) {
	if len(b) < unitSize || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], b[2:unitSize])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}
