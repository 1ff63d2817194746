package term

import (
	"unicode"

	"golang.org/x/text/width"
)

// Wrap breaks text after spaces where it can, and drops nothing.
func Wrap(text string, columns int) (lines []string) {
	start := 0   // of the line being filled
	breakAt := 0 // just after the last space
	used := 0    // cells since start
	for i, r := range text {
		for used+runeCells(r) > columns {
			if breakAt <= start { // the line is all one word
				breakAt = i
			}
			lines = append(lines, text[start:breakAt])
			start = breakAt
			used = cells(text[start:i])
		}
		used += runeCells(r)
		if r == ' ' {
			breakAt = i + 1
		}
	}
	return append(lines, text[start:])
}

// cells returns how many columns of a terminal s takes.
func cells(s string) (n int) {
	for _, r := range s {
		n += runeCells(r)
	}
	return n
}

func runeCells(r rune) int {
	if unicode.Is(unicode.Mn, r) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
