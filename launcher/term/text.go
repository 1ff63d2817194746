// Package term puts text in front of a person so that it stays text: nothing
// that a server or a profile holds can move the cursor, hide, or run in a shell.
// It does not know what it is showing.
package term

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"corral/sandbox/hint"
)

// Invisible reports whether r would control a terminal, reorder text or show as nothing.
func Invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	const blankBraille = 0x2800
	return !unicode.IsPrint(r) || r == blankBraille ||
		unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Text returns s as one line, with invisible characters written as <U+202E> and
// bytes that are not UTF-8 as <0xFF>.
func Text(s string) string { return escape(s, "") }

// Lines is Text that leaves newlines and tabs alone.
func Lines(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

func escape(s, keep string) string {
	var out strings.Builder
	done := 0 // s[:done] is in out
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, "%s<0x%02X>", s[done:i], s[i])
			done = i + size
		case Invisible(r) && !strings.ContainsRune(keep, r):
			fmt.Fprintf(&out, "%s<%U>", s[done:i], r)
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

// Error returns an error as it is shown: what is wrong on one line, and its hint on another.
func Error(err error) string {
	text := "corral: " + Text(err.Error())
	if advice := hint.Of(err); advice != "" {
		text += "\nhint: " + Text(advice)
	}
	return text
}

// A Writer applies Lines to a stream.
type Writer struct {
	To   io.Writer
	rest []byte // the start of a character that the last write split
}

func (w *Writer) Write(p []byte) (int, error) {
	text := append(w.rest, p...)
	end := len(text)
	// A character that is not yet whole can begin only in the last three bytes.
	for i := max(len(text)-(utf8.UTFMax-1), 0); i < len(text); i++ {
		if !utf8.FullRune(text[i:]) {
			end = i
			break
		}
	}
	w.rest = text[end:]
	_, err := io.WriteString(w.To, Lines(string(text[:end])))
	return len(p), err
}

// JSON returns JSON text with its invisible characters as \u escapes, which mean the same.
func JSON(text []byte) string {
	var out strings.Builder
	for _, r := range string(text) {
		if r < ' ' || !Invisible(r) { // outside strings, or escaped already
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// OneLine returns an error with its hint on the same line.
func OneLine(err error) string {
	if advice := hint.Of(err); advice != "" {
		return err.Error() + "; " + advice
	}
	return err.Error()
}

// Without returns what a list has and another lacks, for showing a change.
func Without[T comparable](list, others []T) []T {
	drop := map[T]bool{}
	for _, item := range others {
		drop[item] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return drop[item] })
}

// Count returns a number with its noun, whose plural must end in a plain "s".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
