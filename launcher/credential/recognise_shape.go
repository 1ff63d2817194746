package credential

import "strings"

const (
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	uppercase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

// A class is a kind of ASCII character.
type class int

const (
	sign class = iota // all that is no letter or digit
	digit
	capital
	small
)

func classOf(c byte) class {
	switch {
	case '0' <= c && c <= '9':
		return digit
	case 'A' <= c && c <= 'Z':
		return capital
	case 'a' <= c && c <= 'z':
		return small
	}
	return sign
}

func alphanumeric(c byte) bool { return classOf(c) != sign }

// run returns the longest start of text that has only letters, digits and extra.
func run(text, extra string) string {
	for i := range len(text) {
		if !alphanumeric(text[i]) && strings.IndexByte(extra, text[i]) < 0 {
			return text[:i]
		}
	}
	return text
}

// isRun reports whether text has only letters, digits and extra.
func isRun(text, extra string) bool { return run(text, extra) == text }

// only reports whether text has no character outside of set.
func only(text, set string) bool { return strings.Trim(text, set) == "" }

func split(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// random reports whether a value is too long and varied to be ordinary text, and is no path.
func random(value string) bool {
	return len(value) >= 16 && isRun(value, "_-+/=.~!@#$%^&*") && varied(value) && value[0] != '/'
}

// varied reports whether text has too many different characters, changing class
// too often, to be words or a row of x's.
func varied(text string) bool {
	var seen [256]bool
	distinct := 0
	for i := range len(text) {
		if !seen[text[i]] {
			seen[text[i]] = true
			distinct++
		}
	}
	if distinct < 8 {
		return false
	}
	changes := classChanges(text)
	changesOften := changes >= 3 && changes*8 >= min(len(text), 48)
	// Some keys, such as AWS's, have no small letters, and so few changes.
	return changesOften || only(text, uppercase+digits)
}

func classChanges(text string) (changes int) {
	for i := 1; i < len(text); i++ {
		if changesClass(classOf(text[i-1]), classOf(text[i])) {
			changes++
		}
	}
	return changes
}

// changesClass counts neither a separator, nor a capital that begins a word.
func changesClass(before, after class) bool {
	beginsWord := before == capital && after == small
	return before != after && before != sign && after != sign && !beginsWord
}
