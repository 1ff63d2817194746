package tomledit

import (
	"slices"
	"strings"
)

// Set gives key the value spelled raw. If that adds the key, Delete undoes it to the byte.
func (d Doc) Set(key []string, raw string) (Doc, error) {
	s, held := d.holder(key)
	value := raw
	switch {
	case !held:
		return d.checked(d.withLine(key, raw), key, raw)
	case len(s.key) < len(key):
		if d.text[s.value] != '{' {
			return d.checked(d.text, key, raw)
		}
		gaps, items := s.split(d.text)
		value = gaps.Append(" ", "  ").Join(append(items, dotted(key[len(s.key):])+" = "+raw))
	}
	return d.checked(d.text[:s.value]+value+d.text[s.end:], key, raw)
}

// withLine adds `key = raw` after its closest relative, or else under a new header.
func (d Doc) withLine(key []string, raw string) string {
	newline := "\n"
	if first, _, _ := strings.Cut(d.text, "\n"); strings.HasSuffix(first, "\r") {
		newline = "\r\n"
	}
	table := key[:len(key)-1]
	closest, best := span{}, -1
	for _, line := range d.lines {
		// A dotted key may continue its own kind, but not reopen a table that has a header.
		n := shared(table, line.key)
		if within(table, line.key[:line.table]) && (line.table == len(table) || n > line.table) && n >= best {
			closest, best = line, n
		}
	}
	if best >= 0 {
		indent := d.text[len(strings.TrimRight(d.text[:closest.start], " \t")):closest.start]
		return d.text[:closest.lineEnd] + newline + indent + dotted(key[closest.table:]) + " = " + raw + d.text[closest.lineEnd:]
	}
	pair := dotted(key[len(table):]) + " = " + raw
	body := strings.TrimPrefix(d.text, bom)
	if len(table) == 0 {
		return d.text[:len(d.text)-len(body)] + pair + newline + body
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

// Delete removes key and all beneath it. Comments on lines of their own stay.
func (d Doc) Delete(key []string) (Doc, error) {
	if s, held := d.holder(key[:len(key)-1]); held && d.text[s.value] == '{' {
		gaps, items := s.split(d.text)
		for i, item := range slices.Backward(s.items) {
			if within(item.key, key) {
				gaps, items = gaps.Delete(i), slices.Delete(items, i, i+1)
			}
		}
		return d.checked(d.text[:s.value]+gaps.Join(items)+d.text[s.end:], key, "")
	}
	var out strings.Builder
	top := len(d.text) - len(strings.TrimPrefix(d.text, bom))
	at := top
	for _, line := range d.lines {
		if !within(line.key, key) {
			continue
		}
		// A line goes with the line end before it, as the last line may have none after.
		kept := trimNewline(strings.TrimRight(d.text[at:line.start], " \t"))
		if line.header {
			kept = trimNewline(kept)
		}
		out.WriteString(kept)
		at = line.lineEnd
	}
	text := out.String() + d.text[at:]
	if first := d.lines[:min(1, len(d.lines))]; len(first) > 0 && first[0].start == top && within(first[0].key, key) {
		text = strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
	}
	return d.checked(d.text[:top]+text, key, "")
}

func trimNewline(s string) string { return strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r") }
