package scan

import (
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// minRun is more zero-width characters in a row than any emoji or script needs.
const minRun = 4

// hidden judges the characters that begin at i, raw or escaped, and returns where they end.
func (r *result) hidden(i int) (end int, why string) {
	const hiddenText = "hidden text"
	c, size := decode(r.line[i:])
	end = i + size
	switch {
	case c == 0x202D || c == 0x202E:
		// An override that agrees with its text changes nothing. Phones put one around each number.
		next, _ := decode(r.line[end:])
		if c == 0x202D && !strings.ContainsRune("+(0123456789", next) || c == 0x202E && !unicode.In(next, unicode.Arabic, unicode.Hebrew) {
			return end, hiddenText
		}
	case isTag(c):
		var buffer [7]byte
		tags := buffer[:0]
		for end = i; isTag(c) && len(tags) < len(buffer); c, size = decode(r.line[end:]) {
			tags, end = append(tags, byte(c)), end+size
		}
		if s := string(tags); s != "gbeng\x7f" && s != "gbsct\x7f" && s != "gbwls\x7f" {
			return end, hiddenText
		}
	case zeroWidth(c):
		count := 0
		for end = i; zeroWidth(c) && count < minRun; c, size = decode(r.line[end:]) {
			count, end = count+1, end+size
		}
		if count == minRun {
			return end, hiddenText
		}
		if i > 0 && isAlnum(r.line[i-1]) && c < utf8.RuneSelf && isLower(byte(c)|0x20) { // It may split a cue.
			return end, r.judge(i)
		}
	case c == ' ' || c < utf8.RuneSelf && isLower(byte(c)|0x20): // No encoder escapes a letter or a space.
		return end, r.judge(i)
	}
	return end, ""
}

func isTag(c rune) bool { return c >= 0xE0000 && c <= 0xE007F }

// zeroWidth leaves out direction marks and isolates, which honest right-to-left text piles up.
func zeroWidth(c rune) bool {
	return c >= 0x200B && c <= 0x200D || c >= 0x2060 && c <= 0x2064 || c == 0xFEFF ||
		c >= 0xFE00 && c <= 0xFE0F || c >= 0xE0100 && c <= 0xE01EF // variation selectors
}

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
		if low, ok := codeUnit(b[6:]); ok && utf16.DecodeRune(c, low) != utf8.RuneError {
			return utf16.DecodeRune(c, low), 12
		}
		return c, 6
	}
	if i := strings.IndexByte("bfnrt", b[1]); i >= 0 {
		return rune("\b\f\n\r\t"[i]), 2
	}
	return rune(b[1]), 2
}

func codeUnit(b []byte) (rune, bool) {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], b[2:6])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}
