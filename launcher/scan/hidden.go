package scan

import (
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
		if c := s[i]; c >= ' ' && c <= '~' || c == '\n' || c == '\t' || strings.HasPrefix(s[i:], "\r\n") {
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

// flagTags returns the length of the tag characters that make a black flag into that of
// England, Scotland or Wales. Any other tags could spell a message.
func flagTags(s string) int {
	for _, region := range [...]string{"gbeng\x7f", "gbsct\x7f", "gbwls\x7f"} {
		if tags := strings.Map(func(r rune) rune { return 0xE0000 + r }, region); strings.HasPrefix(s, tags) {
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
	emoji := func(r rune) bool {
		return r >= 0x1F000 && r <= 0x1FAFF || r != utf8.RuneError && unicode.Is(unicode.So, r)
	}
	script := func(r rune) bool { // from Hebrew on, past the alphabets that need no joiner
		return r >= 0x590 && unicode.In(r, unicode.L, unicode.M) && !unicode.Is(unicode.Latin, r) && !term.Invisible(r)
	}
	switch r {
	case 0xFE0E, 0xFE0F: // text or emoji style, and keycaps
		return next == 0x20E3 || previous > '~' && previous != utf8.RuneError && (emoji(previous) || !term.Invisible(previous))
	case 0x200D: // joiner
		return script(previous) || (emoji(previous) || previous == 0xFE0F) && emoji(next)
	case 0x200B, 0x200C: // Thai and Khmer word breaks; the Persian and Indic non-joiner
		return script(previous)
	case 0x200E, 0x200F, 0x061C: // direction marks
		return script(previous) || script(next)
	}
	// An emoji newer than Go's tables counts as unprintable.
	return emoji(r) || unicode.Is(unicode.Zs, r) || unicode.Is(unicode.Variation_Selector, r) && script(previous)
}

// padding finds text that follows a gap. Indented examples hold a few dozen spaces, and
// closing brackets fill a few lines, so filler has looser limits than blank space.
func padding(t *text) string {
	for _, gap := range [...]struct {
		holds        func(rune) bool
		lines, width int
	}{
		{unicode.IsSpace, 5, 80},
		{func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }, 15, 400},
	} {
		lines, width := 0, 0
		for i, r := range t.raw {
			switch {
			case !gap.holds(r):
				if lines >= gap.lines || width >= gap.width {
					return fmt.Sprintf("[%d line breaks, %d columns] %s", lines, width, t.raw[i:])
				}
				lines, width = 0, 0
			case r == '\n':
				lines++
			case r == '\t':
				width += 8
			default:
				width++
			}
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
		"<important>", "<important ", "<system>", "</system>", "<system-", "<system_", "</hidden>", "</secret>", "</critical>", "</admin>",
	} {
		if i := strings.Index(t.lower, mark); i >= 0 {
			return t.plain[i:]
		}
	}
	return ""
}
