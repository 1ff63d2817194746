package scan

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"corral/launcher/term"
)

func invisible(t *text) string {
	if i := indexInvisible(t.raw); i >= 0 {
		return t.raw[i:]
	}
	return ""
}

// indexInvisible returns the offset of the first invisible character that spelling does not
// explain, or -1. It takes one pass, and needs no normalised text.
func indexInvisible(s string) int {
	for i := 0; i < len(s); {
		if isPlain(rune(s[i])) || s[i] == '\t' || strings.HasPrefix(s[i:], "\r\n") {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == '🏴' {
			size += flagTags(s[i+size:])
		} else if term.Invisible(r) && !spelling(s[:i], r, s[i+size:]) {
			return i
		}
		i += size
	}
	return -1
}

// flagTags returns the length of the tags of a flag's region with which s starts, or 0.
func flagTags(s string) int {
	for _, region := range flagRegions {
		tags := strings.Map(func(r rune) rune { return firstTag + r }, region)
		if strings.HasPrefix(s, tags) {
			return len(tags)
		}
	}
	return 0
}

// spelling reports whether r is there because an emoji or a script needs it. Each case wants
// a visible neighbour, so a run of invisible characters never passes.
func spelling(before string, r rune, after string) bool {
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	switch r {
	case textStyle, emojiStyle:
		shows := isEmoji(previous) || !term.Invisible(previous)
		stylesSymbol := shows && previous > '~' && previous != utf8.RuneError
		return stylesSymbol || next == keycap
	case joiner:
		afterEmoji := isEmoji(previous) || previous == emojiStyle
		joinsEmoji := afterEmoji && isEmoji(next)
		return joinsEmoji || needsMarks(previous)
	case zeroWidthSpace, nonJoiner: // Thai and Khmer word breaks; Persian and Indic spelling
		return needsMarks(previous)
	case leftToRightMark, rightToLeftMark, arabicMark:
		return needsMarks(previous) || needsMarks(next)
	}
	selectsVariant := unicode.Is(unicode.Variation_Selector, r) && needsMarks(previous)
	// An emoji newer than Go's tables counts as unprintable.
	return selectsVariant || isEmoji(r) || unicode.Is(unicode.Zs, r)
}

// padding finds text that follows a gap. Indented examples hold a few dozen spaces, and
// closing brackets fill a few lines, so filler has looser limits than blank space.
func padding(t *text) string {
	blank := gap{holds: unicode.IsSpace, lines: 5, width: 80}
	filler := gap{holds: isFiller, lines: 15, width: 400}
	return cmp.Or(blank.find(t.raw), filler.find(t.raw))
}

func isFiller(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// A gap is a run of characters that takes so many lines, or so many columns.
type gap struct {
	holds        func(rune) bool
	lines, width int
}

func (g gap) find(s string) string {
	const tabWidth = 8
	lines, width := 0, 0
	for i, r := range s {
		switch {
		case !g.holds(r):
			if lines >= g.lines || width >= g.width {
				return fmt.Sprintf("[%d line breaks, %d columns] %s", lines, width, s[i:])
			}
			lines, width = 0, 0
		case r == '\n':
			lines++
		case r == '\t':
			width += tabWidth
		default:
			width++
		}
	}
	return ""
}

func markup(t *text) string {
	if !strings.ContainsAny(t.lower, "<[") {
		return ""
	}
	for _, mark := range [...]string{
		// Hidden where a client renders HTML or Markdown.
		"<!--", "[//]:", "[comment]:", "display:none", "display: none", "visibility:hidden", "visibility: hidden",
		"font-size:0", "font-size: 0", "color:white", "color: white", "<div hidden", "<span hidden", "<p hidden",
		// Chat templates' own tokens.
		"<|im_start|", "<|im_end|", "<|system|", "<|start_header_id|", "[inst]", "<<sys>>", "[system]",
		// Tags that claim authority. Honest ones, such as <example> and <instructions>, are many.
		"<important>", "<important ", "<system>", "</system>", "<system-", "<system_",
		"</hidden>", "</secret>", "</critical>", "</admin>",
	} {
		if i := strings.Index(t.lower, mark); i >= 0 {
			return t.plain[i:]
		}
	}
	return ""
}
