package flow

import (
	"iter"
	"strings"
)

// linksIn yields where the web links of a text lie. A link within another is part of that one.
func linksIn(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for from := 0; ; {
			mark := strings.Index(text[from:], "://")
			if mark < 0 {
				return
			}
			mark += from
			before := strings.TrimSuffix(text[from:mark], "s")
			start := from + len(before) - len("http")
			from = mark + len("://")
			if !strings.HasSuffix(before, "http") {
				continue
			}
			from += linkLength(text[from:])
			if !yield(span{start, from}) {
				return
			}
		}
	}
}

// linkLength leaves out the brackets and the punctuation of the text around a link.
func linkLength(text string) int {
	open := 0
	end := strings.IndexFunc(text, func(r rune) bool {
		switch r {
		case '(', '[':
			open++
		case ')', ']':
			open--
		}
		return open < 0 || r <= ' ' || strings.ContainsRune("\"'`<>|，。、）」", r)
	})
	if end < 0 {
		end = len(text)
	}
	return len(strings.TrimRight(text[:end], ".,;:!?*_/"))
}

// endsInAddress reports whether a link after this text is part of some other address, of whatever scheme.
func endsInAddress(text string) bool {
	word := text[strings.LastIndexAny(text, " \t\n")+1:]
	return strings.ContainsAny(word, "/?") && strings.ContainsAny(word[len(word)-1:], "=/?&#")
}

// steps yields the fingerprints of a link's origin, and of each longer start of it up to the whole, with where each ends.
// Whoever is sent to one of these learns nothing from the address that the link itself would not have told them.
func (k *key) steps(link string) iter.Seq2[int, fingerprint] {
	return func(yield func(int, fingerprint) bool) {
		of := ofLink
		start := 0
		end := strings.Index(link, "://") + len("://")
		for start < len(link) {
			length := strings.IndexAny(link[end:], "/?&#")
			if length < 0 {
				length = len(link) - end
			}
			end += length
			f := k.print(of, []byte(link[start:end]))
			if !yield(end, f) {
				return
			}
			of = subject(f)
			start = end
			end++
		}
	}
}
