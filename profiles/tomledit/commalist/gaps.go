// Package commalist edits the punctuation of a bracketed list, which TOML and JSON
// with comments spell alike. It does not know what the items are.
package commalist

import (
	"cmp"
	"slices"
	"strings"
)

// Gaps is the text around a list's items: brackets, commas, space and comments.
// There is one gap more than there are items. No method changes its receiver.
type Gaps []string

// Join puts the items between the gaps.
func (g Gaps) Join(items []string) string {
	var text strings.Builder
	for i, item := range items {
		text.WriteString(g[i] + item)
	}
	return text.String() + g[len(items)]
}

// Append makes room for a last item, which Delete undoes to the byte. The item
// follows space if the list is on one line. If it has to start a line with no
// other item to line up with, it is indented by unit more than the closing bracket.
func (g Gaps) Append(space, unit string) Gaps {
	items := len(g) - 1
	// The last gap is parted at the space before the closing bracket, and the item goes between.
	last := g[items]
	before := strings.TrimRight(last[:len(last)-1], " \t\r\n")
	after := last[len(before):]
	lead := ""
	if items > 0 {
		lead = Lead(g[items-1])
	}
	if lineRest, _, multiline := strings.Cut(after, "\n"); multiline {
		trailing := strings.TrimSuffix(lineRest, "\r") // stays on its line
		before += trailing
		after = after[len(trailing):]
		lead = cmp.Or(lead, Lead(after)+unit)
	} else if padded := len(after) > 1; padded || items > 0 {
		lead = cmp.Or(lead, space)
	}
	if trailingComma := comma(before) >= 0; trailingComma {
		after = "," + after
	} else if items > 0 {
		before = "," + before
	}
	return slices.Concat(g[:items], Gaps{before + lead, after})
}

// Delete closes the room of item i. Comments stay.
func (g Gaps) Delete(i int) Gaps {
	before, after := g[i], g[i+1]
	if at := comma(after); at >= 0 {
		after = after[:at] + after[at+1:]
	} else if at := comma(before); at >= 0 {
		before = before[:at] + before[at+1:]
	}
	// The space on one side of the item goes with it.
	previous, ownLine := strings.CutSuffix(strings.TrimRight(before, " \t"), "\n")
	previous = strings.TrimSuffix(previous, "\r")
	next := strings.TrimLeft(after, " \t")

	endsLine := strings.HasPrefix(next, "\n") || strings.HasPrefix(next, "\r\n")
	bracketIsNext := i == len(g)-2 && len(strings.TrimLeft(next, " \t\r")) == 1
	belowComment := ownLine && endsInLineComment(previous) // which would swallow the bracket
	bracketMovesUp := bracketIsNext && !belowComment
	if endsLine || bracketMovesUp {
		before = previous
	} else {
		after = next
	}
	return slices.Concat(g[:i], Gaps{before + after}, g[i+2:])
}

// Resize lays the list out in the same style for n other items. Comments go first.
func (g Gaps) Resize(n int, space string) Gaps {
	var open, between, end string
	if comments := g.Comments(); len(comments) > 0 {
		open, between, end = g.commentedStyle(comments, n)
	} else {
		open, between, end = g.plainStyle(space, n)
	}
	if n == 0 {
		return Gaps{open + end}
	}
	return slices.Concat(Gaps{open}, slices.Repeat(Gaps{between}, n-1), Gaps{end})
}

func (g Gaps) brackets() (open, end string) {
	last := g[len(g)-1]
	return g[0][:1], last[len(last)-1:]
}

// plainStyle returns the gaps before, between and after n items, for a list with no comments.
func (g Gaps) plainStyle(space string, n int) (open, between, end string) {
	items := len(g) - 1
	if items == 0 || n == 0 {
		open, end = g.brackets()
	} else {
		open, end = g[0], g[items]
	}
	if items > 1 {
		return open, g[1], end
	}
	return open, "," + cmp.Or(Lead(open), space), end
}

// commentedStyle is plainStyle for a list with comments, which all move into the first gap.
func (g Gaps) commentedStyle(comments []string, n int) (open, between, end string) {
	lead := " "
	if i := slices.IndexFunc(g, func(gap string) bool { return Lead(gap) != "" }); i >= 0 {
		lead = Lead(g[i])
	}
	last := g[len(g)-1]
	open, end = g.brackets()
	open += lead + strings.Join(comments, lead) + lead
	end = Lead(last) + end
	if comma(last) >= 0 && n > 0 {
		end = "," + end
	}
	return open, "," + lead, end
}

// Lead returns a gap's last line end with the indentation after it, or "" if it has none.
func Lead(gap string) string {
	gap = blank(gap)
	newline := strings.LastIndexByte(gap, '\n')
	if newline < 0 {
		return ""
	}
	before := strings.TrimSuffix(gap[:newline], "\r")
	afterIndent := strings.TrimLeft(gap[newline+1:], " \t")
	return gap[len(before) : len(gap)-len(afterIndent)]
}

// comma returns the offset of the comma that is in no comment, or -1.
func comma(gap string) int {
	spaces := func(comment, _ string) string { return strings.Repeat(" ", len(comment)) }
	return strings.IndexByte(mapComments(gap, spaces), ',')
}
