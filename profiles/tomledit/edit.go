package tomledit

import (
	"slices"
	"strings"
)

// Set gives key the value spelled raw. If that adds the key, Delete undoes it to the byte.
func (d Doc) Set(key []string, raw string) (Doc, error) {
	s, held := d.holder(key)
	switch {
	case !held:
		return d.checked(d.withLine(key, raw), key, raw)
	case len(s.key) == len(key):
		return d.checked(d.withValue(s, raw), key, raw)
	case d.isInlineTable(s):
		gaps, items := s.split(d.text)
		items = append(items, dotted(key[len(s.key):])+" = "+raw)
		return d.checked(d.withValue(s, gaps.Append(" ", "  ").Join(items)), key, raw)
	}
	return Doc{}, errEntangled(key) // a value stands where its table should be
}

// withLine adds `key = raw` after its closest relative, or else under a new header.
func (d Doc) withLine(key []string, raw string) string {
	newline := d.newline()
	table := key[:len(key)-1]
	if relative, found := d.closestLine(table); found {
		before := d.text[:relative.start]
		indent := before[len(strings.TrimRight(before, " \t")):]
		line := indent + dotted(key[relative.table:]) + " = " + raw
		return d.text[:relative.lineEnd] + newline + line + d.text[relative.lineEnd:]
	}
	pair := dotted(key[len(table):]) + " = " + raw
	top := bodyStart(d.text)
	body := d.text[top:]
	if len(table) == 0 {
		return d.text[:top] + pair + newline + body
	}
	section := "[" + dotted(table) + "]" + newline + pair
	switch {
	case body == "":
		return d.text + section + newline
	case strings.HasSuffix(body, "\n"):
		return d.text + newline + section + newline
	}
	return d.text + newline + newline + section
}

// newline returns the line end of the first line.
func (d Doc) newline() string {
	if first, _, _ := strings.Cut(d.text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// closestLine finds the line after which a key of the table can stand: of those most akin to it, the last.
func (d Doc) closestLine(table []string) (closest span, found bool) {
	most := 0
	for _, line := range d.lines {
		if !within(table, line.key[:line.table]) {
			continue
		}
		// A dotted key may continue its own kind, but not reopen a table that has a header.
		common := shared(table, line.key)
		canFollow := line.table == len(table) || common > line.table
		if canFollow && common >= most {
			closest, found = line, true
			most = common
		}
	}
	return closest, found
}

// Delete removes key and all beneath it. Comments on lines of their own stay.
func (d Doc) Delete(key []string) (Doc, error) {
	if s, held := d.holder(key[:len(key)-1]); held && d.isInlineTable(s) {
		return d.checked(d.withoutItems(s, key), key, "")
	}
	return d.checked(d.withoutLines(key), key, "")
}

// withoutItems returns the text without the items of an inline table that lie within key.
func (d Doc) withoutItems(table span, key []string) string {
	gaps, items := table.split(d.text)
	for i, item := range slices.Backward(table.items) {
		if within(item.key, key) {
			gaps = gaps.Delete(i)
			items = slices.Delete(items, i, i+1)
		}
	}
	return d.withValue(table, gaps.Join(items))
}

// withoutLines returns the text without the headers and pairs that lie within key.
func (d Doc) withoutLines(key []string) string {
	var out strings.Builder
	top := bodyStart(d.text)
	at := top
	firstLineGone := false
	for _, line := range d.lines {
		if !within(line.key, key) {
			continue
		}
		if line.start == top {
			firstLineGone = true
		}
		// A line goes with the line end before it, as the last line may have none after.
		kept := trimNewline(strings.TrimRight(d.text[at:line.start], " \t"))
		if line.header {
			kept = trimNewline(kept) // and a header with the empty line above it
		}
		out.WriteString(kept)
		at = line.lineEnd
	}
	body := out.String() + d.text[at:]
	if firstLineGone { // it had no line end before it
		body = strings.TrimPrefix(strings.TrimPrefix(body, "\r"), "\n")
	}
	return d.text[:top] + body
}

func trimNewline(s string) string { return strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r") }
