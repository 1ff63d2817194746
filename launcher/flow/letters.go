package flow

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// A span is the part of a text, or of its letters, from start up to end.
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

// Text is compared by its letters: a byte for each letter or digit of any script, whatever its case.
// Spaces and signs have none, so that no change in them hides a copy.

var asciiLetters = func() (table [utf8.RuneSelf]byte) {
	for r := range rune(utf8.RuneSelf) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			table[r] = byte(unicode.ToLower(r))
		}
	}
	return table
}()

// letterOf returns 0 for what is no letter or digit. Beyond ASCII, letters that lie far apart share a byte.
func letterOf(r rune) byte {
	if r < utf8.RuneSelf {
		return asciiLetters[r]
	}
	return wideLetterOf(r)
}

func wideLetterOf(r rune) byte {
	if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
		return 0
	}
	return byte(unicode.ToLower(unicode.ToUpper(r))) | utf8.RuneSelf
}

// lettersOf reads URL escapes too.
func lettersOf(text string) []byte { return appendLetters(nil, unpercent(text)) }

func appendLetters(letters []byte, text string) []byte {
	n := len(letters)
	letters = slices.Grow(letters, len(text))[:n+len(text)]
	for _, r := range text {
		letter := letterOf(r)
		letters[n] = letter
		n += min(int(letter), 1) // an if would be mispredicted at every word
	}
	return letters[:n]
}

// wholeWords widens some letters of a text to the ends of the words that they begin and end in, if those are near.
func wholeWords(text string, letters span) span {
	const near = wideGap
	whole := letters
	seen := 0
	for _, r := range " " + text + " " {
		switch {
		case letterOf(r) != 0:
			seen++
		case seen <= letters.start && seen > letters.start-near:
			whole.start = seen
		case seen >= letters.end+near:
			return whole
		case seen >= letters.end:
			whole.end = seen
			return whole
		}
	}
	return whole
}

// wordsAt returns the part of a text that has some of its letters.
func wordsAt(text string, letters span) string {
	start := 0
	seen := 0
	for i, r := range text {
		if letterOf(r) == 0 {
			continue
		}
		if seen == letters.start {
			start = i
		}
		seen++
		if seen == letters.end {
			return text[start : i+utf8.RuneLen(r)]
		}
	}
	return text[start:]
}
