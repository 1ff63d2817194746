package flow

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Escapes turn up in the middle of any text, beside backslashes and percent signs that are none.
// The decoders of the standard library refuse such text whole.

// unescape undoes the escapes of JSON, however often they were applied.
func unescape(text string) string { return asString(appendUnescaped(nil, text)) }

func appendUnescaped(plain []byte, text string) []byte {
	return appendReplaced(plain, text, `\`, func(rest string) (string, int) {
		escape := strings.TrimLeft(rest, `\`)
		meaning, length := backslashEscape(escape)
		return meaning, len(rest) - len(escape) + length
	})
}

// backslashEscape reads what follows a backslash. A character that makes no escape stands for itself, and is left.
func backslashEscape(text string) (meaning string, length int) {
	if text == "" {
		return "", 0
	}
	switch text[0] {
	case 'n':
		return "\n", 1
	case 'r':
		return "\r", 1
	case 't':
		return "\t", 1
	case 'b', 'f':
		return " ", 1
	case 'x':
		if code, ok := hexAt(text[1:], 2); ok {
			return string([]byte{byte(code)}), 3
		}
	case 'u':
		if code, ok := hexAt(text[1:], 4); ok {
			return string(utf8.AppendRune(nil, rune(code))), 5 // half of an emoji becomes a sign, as the whole is
		}
	}
	return "", 0
}

// unpercent undoes the escapes of URLs, and the escapes of either kind that those hid.
func unpercent(text string) string {
	for range maxLayers {
		if !strings.Contains(text, "%") {
			break
		}
		plain := appendReplaced(nil, text, "%", percentEscape)
		if len(plain) == len(text) {
			break
		}
		text = unescape(asString(plain))
	}
	return text
}

func percentEscape(text string) (meaning string, length int) {
	if code, ok := hexAt(text, 2); ok {
		return string([]byte{byte(code)}), 2
	}
	return "%", 0
}

func hexAt(text string, digits int) (code uint64, ok bool) {
	if len(text) < digits {
		return 0, false
	}
	code, err := strconv.ParseUint(text[:digits], 16, 32)
	return code, err == nil
}

// appendReplaced replaces each mark, and as many bytes after it as read says, with their meaning.
func appendReplaced(plain []byte, text, mark string, read func(rest string) (meaning string, length int)) []byte {
	plain = slices.Grow(plain, len(text))
	for {
		before, rest, found := strings.Cut(text, mark)
		plain = append(plain, before...)
		if !found {
			return plain
		}
		meaning, length := read(rest)
		plain = append(plain, meaning...)
		text = rest[length:]
	}
}
