package commalist

import "strings"

// Comments returns the list's comments in order.
func (g Gaps) Comments() (comments []string) {
	for _, gap := range g {
		mapComments(gap, func(comment, _ string) string {
			comments = append(comments, comment)
			return ""
		})
	}
	return comments
}

// Blank empties every comment, which leaves layout alone.
func (g Gaps) Blank() (blanked Gaps) {
	for _, gap := range g {
		blanked = append(blanked, blank(gap))
	}
	return blanked
}

// Fill is the reverse of Blank. It needs a comment for each that was emptied.
func (g Gaps) Fill(comments []string) (filled Gaps) {
	for _, gap := range g {
		filled = append(filled, mapComments(gap, func(_, _ string) string {
			next := comments[0]
			comments = comments[1:]
			return next
		}))
	}
	return filled
}

func blank(gap string) string {
	return mapComments(gap, func(_, empty string) string { return empty })
}

func endsInLineComment(gap string) bool {
	gap = blank(gap)
	return strings.HasSuffix(gap, "//") || strings.HasSuffix(gap, "#")
}

// mapComments replaces each comment, given with an empty comment of its kind.
func mapComments(gap string, replace func(comment, empty string) string) string {
	var out strings.Builder
	for {
		at := strings.IndexAny(gap, "/#")
		if at < 0 {
			return out.String() + gap
		}
		comment, empty := commentAt(gap[at:])
		out.WriteString(gap[:at] + replace(comment, empty))
		gap = gap[at+len(comment):]
	}
}

// commentAt returns the comment with which text starts, and an empty one of its kind.
func commentAt(text string) (comment, empty string) {
	if rest, isBlock := strings.CutPrefix(text, "/*"); isBlock {
		_, after, _ := strings.Cut(rest, "*/")
		return strings.TrimSuffix(text, after), "/**/"
	}
	line, _, _ := strings.Cut(text, "\n")
	line = strings.TrimRight(line, "\r")
	if strings.HasPrefix(line, "#") {
		return line, "#"
	}
	return line, "//"
}
