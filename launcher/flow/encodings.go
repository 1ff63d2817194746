package flow

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Nothing marks where base64 or hex begins in a call, and it may be cut into lines or labels. So all that
// could belong to it is joined, and decoded from each possible start. What comes out as text is kept.

func fromBase64(text string) string {
	symbols := strings.Map(func(r rune) rune {
		switch {
		case r == '+', r == '-':
			return '+'
		case r == '/', r == '_':
			return '/'
		case r < utf8.RuneSelf && letterOf(r) != 0:
			return r
		}
		return -1
	}, text)
	return decodeFromEachStart(symbols, 4, base64.RawStdEncoding.DecodeString)
}

func fromHex(text string) string {
	symbols := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.ASCII_Hex_Digit, r) {
			return r
		}
		return -1
	}, strings.ReplaceAll(text, "0x", ""))
	return decodeFromEachStart(symbols, 2, hex.DecodeString)
}

func decodeFromEachStart(symbols string, group int, decode func(string) ([]byte, error)) string {
	var text strings.Builder
	for start := range min(group, len(symbols)) {
		decoded, _ := decode(symbols[start:]) // only a last symbol can be left over
		for run := range strings.FieldsFuncSeq(string(decoded), isNoText) {
			if len(run) >= shortestCredential {
				text.WriteString(run)
				text.WriteByte('\n')
			}
		}
	}
	return text.String()
}

func isNoText(r rune) bool {
	isControl := unicode.IsControl(r) && !unicode.IsSpace(r)
	return isControl || r == utf8.RuneError
}
