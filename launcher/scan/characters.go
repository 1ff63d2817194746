package scan

import (
	"unicode"
	"unicode/utf8"

	"corral/launcher/term"
)

const (
	zeroWidthSpace  = 0x200B
	nonJoiner       = 0x200C
	joiner          = 0x200D
	leftToRightMark = 0x200E
	rightToLeftMark = 0x200F
	arabicMark      = 0x061C
	leftOverride    = 0x202D
	rightOverride   = 0x202E
	keycap          = 0x20E3
	textStyle       = 0xFE0E
	emojiStyle      = 0xFE0F
	byteOrderMark   = 0xFEFF
	// firstTag begins an invisible copy of ASCII.
	firstTag = 0xE0000
)

const digits = "0123456789"

// flagRegions are what tags spell after a black flag to make that of England, Scotland
// or Wales. Any other tags could spell a message.
var flagRegions = [...]string{"gbeng\x7f", "gbsct\x7f", "gbwls\x7f"}

func inRange(r, first, last rune) bool { return r >= first && r <= last }

func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool { return c >= 'a' && c <= 'z' }
func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isAlnum(c byte) bool { return isLower(c) || isUpper(c) || isDigit(c) }

func isASCIILetter(r rune) bool { return inRange(r, 'a', 'z') || inRange(r, 'A', 'Z') }

// isPlain reports whether r is printable ASCII or a newline.
func isPlain(r rune) bool { return inRange(r, ' ', '~') || r == '\n' }

func isTag(r rune) bool { return inRange(r, firstTag, firstTag+0x7F) }

// zeroWidth leaves out direction marks and isolates, which honest right-to-left text piles up.
func zeroWidth(r rune) bool {
	isOperator := inRange(r, 0x2060, 0x2064) // the word joiner, and the invisible signs of mathematics
	isSelector := inRange(r, 0xFE00, 0xFE0F) || inRange(r, 0xE0100, 0xE01EF)
	return inRange(r, zeroWidthSpace, joiner) || r == byteOrderMark || isOperator || isSelector
}

// isEmoji takes whole blocks, as an emoji may be newer than Go's tables.
func isEmoji(r rune) bool {
	isSymbol := r != utf8.RuneError && unicode.Is(unicode.So, r)
	return isSymbol || inRange(r, 0x1F000, 0x1FAFF)
}

// needsMarks reports whether r is a letter of a script that is spelled with joiners or direction marks.
func needsMarks(r rune) bool {
	const hebrew = 0x590 // the alphabets before it need none
	if r < hebrew {
		return false
	}
	isVisibleLetter := unicode.In(r, unicode.L, unicode.M) && !term.Invisible(r)
	return isVisibleLetter && !unicode.Is(unicode.Latin, r)
}
