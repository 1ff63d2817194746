package term

import (
	"slices"
	"strings"
)

// A terminal breaks a long line where it likes, so padding can put a server's
// words at the start of a row. Without their spaces they pass for no line of corral's.

// misleads reports whether text has padding, or words that begin corral's advice.
func misleads(text string) bool {
	text = strings.ToLower(text)
	signs := []string{"  ", "allow:", "hint:", "corral "}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

// Inert returns a server's text, with its spaces made visible if it could pass for advice.
func Inert(text string) string {
	if misleads(text) {
		return strings.ReplaceAll(text, " ", "␣")
	}
	return text
}

// InertWord is Inert for a word of a shell command, whose meaning it keeps.
func InertWord(word string) string {
	if misleads(word) {
		return octal(word, '!')
	}
	return quote(word)
}
