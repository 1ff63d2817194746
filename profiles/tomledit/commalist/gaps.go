// Package commalist edits the punctuation of a bracketed list, which TOML and JSON
// with comments spell alike. It does not know what the items are.
package commalist

import (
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
	n := len(g) - 1
	before := strings.TrimRight(g[n][:len(g[n])-1], " \t\r\n")
	after := g[n][len(before):]
	lead := ""
	if n > 0 {
		lead = Lead(g[n-1])
	}
	switch end := strings.IndexByte(after, '\n'); {
	case end >= 0:
		rest := strings.TrimSuffix(after[:end], "\r")
		before, after = before+rest, after[len(rest):]
		if lead == "" {
			lead = Lead(after) + unit
		}
	case lead == "" && (n > 0 || len(after) > 1):
		lead = space
	}
	if comma(before) >= 0 {
		after = "," + after
	} else if n > 0 {
		before = "," + before
	}
	return slices.Concat(g[:n], Gaps{before + lead, after})
}

// Delete closes the room of item i. Comments stay.
func (g Gaps) Delete(i int) Gaps {
	before, after := g[i], g[i+1]
	if at := comma(after); at >= 0 {
		after = after[:at] + after[at+1:]
	} else if at := comma(before); at >= 0 {
		before = before[:at] + before[at+1:]
	}
	line, ownLine := strings.CutSuffix(strings.TrimRight(before, " \t"), "\n")
	line = strings.TrimSuffix(line, "\r")
	next := strings.TrimLeft(after, " \t")
	endsLine := strings.HasPrefix(next, "\n") || strings.HasPrefix(next, "\r\n")
	last := i == len(g)-2 && len(strings.TrimLeft(next, " \t\r")) == 1
	blanked := blank(line)
	inComment := strings.HasSuffix(blanked, "//") || strings.HasSuffix(blanked, "#")
	if endsLine || last && (!ownLine || !inComment) {
		before = line
	} else {
		after = next
	}
	return slices.Concat(g[:i], Gaps{before + after}, g[i+2:])
}

// Resize lays the list out in the same style for n other items. Comments go first.
func (g Gaps) Resize(n int, space string) Gaps {
	last := g[len(g)-1]
	open, between, end := g[0], ","+space, last
	if len(g) == 1 {
		open, end = last[:1], last[len(last)-1:]
	}
	if len(g) > 2 {
		between = g[1]
	} else if lead := Lead(open); lead != "" {
		between = "," + lead
	}
	if comments := g.Comments(); len(comments) > 0 {
		lead := " "
		for _, gap := range slices.Backward(g) {
			if l := Lead(gap); l != "" {
				lead = l
			}
		}
		open, between, end = g[0][:1]+lead+strings.Join(comments, lead)+lead, ","+lead, Lead(last)+last[len(last)-1:]
		if comma(last) >= 0 && n > 0 {
			end = "," + end
		}
	} else if n == 0 {
		open, end = open[:1], end[len(end)-1:]
	}
	if n == 0 {
		return Gaps{open + end}
	}
	return slices.Concat(Gaps{open}, slices.Repeat(Gaps{between}, n-1), Gaps{end})
}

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
		filled = append(filled, mapComments(gap, func(_, _ string) (next string) {
			next, comments = comments[0], comments[1:]
			return next
		}))
	}
	return filled
}

// Lead returns a gap's last line end with the indentation after it, or "" if it has none.
func Lead(gap string) string {
	gap = blank(gap)
	at := strings.LastIndexByte(gap, '\n')
	if at < 0 {
		return ""
	}
	return gap[len(strings.TrimSuffix(gap[:at], "\r")) : len(gap)-len(strings.TrimLeft(gap[at+1:], " \t"))]
}

func comma(gap string) int {
	return strings.IndexByte(mapComments(gap, func(c, _ string) string { return strings.Repeat(" ", len(c)) }), ',')
}

func blank(gap string) string {
	return mapComments(gap, func(_, empty string) string { return empty })
}

// mapComments replaces each comment, given with an empty comment of its kind.
func mapComments(gap string, replace func(comment, empty string) string) string {
	var out strings.Builder
	for {
		at := strings.IndexAny(gap, "/#")
		if at < 0 {
			return out.String() + gap
		}
		var comment, empty string
		if inside, ok := strings.CutPrefix(gap[at:], "/*"); ok {
			inside, _, _ = strings.Cut(inside, "*/")
			comment, empty = gap[at:min(len(gap), at+len(inside)+len("/**/"))], "/**/"
		} else {
			comment, _, _ = strings.Cut(gap[at:], "\n")
			comment, empty = strings.TrimRight(comment, "\r"), "//"
			if gap[at] == '#' {
				empty = "#"
			}
		}
		out.WriteString(gap[:at] + replace(comment, empty))
		gap = gap[at+len(comment):]
	}
}
