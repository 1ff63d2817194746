package clients

import (
	"fmt"
	"slices"
	"strings"

	"corral/profiles/tomledit"
	"corral/profiles/tomledit/commalist"

	"github.com/tailscale/hujson"
)

// A jsonDocument is JSON with comments, as a tree that prints as the text it came from.
type jsonDocument struct {
	before, after        string
	top                  *node
	newline, unit, colon string // the file's style
}

func parseJSON(source string) (*jsonDocument, error) {
	d := &jsonDocument{newline: "\n", unit: "  ", colon: ": "}
	if strings.Contains(source, "\r\n") {
		d.newline = "\r\n"
	}
	// The parser wants a line end after a last comment.
	value, err := hujson.Parse([]byte(source + "\n"))
	if err != nil && value.StartOffset > len(source) { // only space and comments
		if source != "" && !strings.HasSuffix(source, "\n") {
			source += d.newline
		}
		return parseJSON(source + "{}" + d.newline)
	}
	if err != nil {
		var line, column int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // it has no other form
		if lastLine, lastColumn := endOf(source); line > lastLine {
			return nil, malformed("JSON", source, lastLine, lastColumn)
		}
		return nil, malformed("JSON", source, line, column)
	}
	d.before = source[:value.StartOffset]
	d.top = jsonNode(source, &value)
	d.after = source[value.EndOffset:]
	if d.top.is(table) && len(d.top.items) > 0 {
		if lead := commalist.Lead(d.top.gaps[0]); lead != "" {
			d.unit = strings.TrimLeft(lead, "\r\n")
		} else if strings.HasSuffix(d.top.items[0].head, ":") {
			d.colon = ":"
		}
	}
	return d, nil
}

func jsonNode(source string, value *hujson.Value) *node {
	n := &node{offset: value.StartOffset}
	at := value.StartOffset // where the next gap starts
	add := func(start int, value *hujson.Value) *node {
		item := jsonNode(source, value)
		item.offset = start
		item.head = source[start:value.StartOffset]
		n.items = append(n.items, item)
		n.gaps = append(n.gaps, source[at:start])
		at = value.EndOffset
		return item
	}
	switch v := value.Value.(type) {
	case *hujson.Object:
		n.kind = table
		for i := range v.Members {
			member := &v.Members[i]
			add(member.Name.StartOffset, &member.Value).name = member.Name.Value.(hujson.Literal).String()
		}
	case *hujson.Array:
		n.kind = array
		for i := range v.Elements {
			add(v.Elements[i].StartOffset, &v.Elements[i])
		}
	case hujson.Literal:
		n.literal = source[at:value.EndOffset]
		if v.Kind() == '"' {
			n.kind = text
			n.text = v.String()
		} else if v.Kind() != 'n' {
			n.kind = scalar
			n.text = n.literal
		}
		return n
	}
	n.gaps = append(n.gaps, source[at:value.EndOffset])
	return n
}

func (n *node) print(out *strings.Builder) {
	out.WriteString(n.literal)
	for i, gap := range n.gaps {
		out.WriteString(gap)
		if i < len(n.items) {
			out.WriteString(n.items[i].head)
			n.items[i].print(out)
		}
	}
}

func (n *node) source() string {
	var out strings.Builder
	if n != nil {
		n.print(&out)
	}
	return out.String()
}

func (d *jsonDocument) String() string          { return d.before + d.top.source() + d.after }
func (d *jsonDocument) root() *node             { return d.top }
func (d *jsonDocument) raw(key []string) string { return d.top.at(key...).source() }
func (d *jsonDocument) space() string           { return d.colon[1:] }

func (d *jsonDocument) list(key []string) (gaps commalist.Gaps, items []string) {
	if n := d.top.at(key...); n.is(array) {
		gaps = n.gaps
		for _, item := range n.items {
			items = append(items, item.source())
		}
	}
	return gaps, items
}

func (d *jsonDocument) apply(edits []edit) error {
	values := make([]*node, len(edits))
	for i, e := range edits {
		parsed, err := parseJSON(e.raw)
		if err != nil {
			return err
		}
		values[i] = parsed.top
	}
	for i, e := range edits {
		if e.raw == "" {
			d.top.at(e.key[:len(e.key)-1]...).remove(e.key[len(e.key)-1])
		} else {
			d.set(e.key, values[i])
		}
	}
	return nil
}

// set makes the objects above key where they are absent or null.
func (d *jsonDocument) set(key []string, value *node) {
	n := d.top
	lead := d.newline // starts n's line; it is "" if n shares that with its parent
	for _, name := range key {
		if !n.is(table) {
			n.kind = table
			n.literal = ""
			n.gaps = commalist.Gaps{"{}"}
		}
		i := n.index(name)
		if i < 0 {
			if len(n.items) == 0 && isBlank(n.gaps[0]) {
				n.gaps = commalist.Gaps{"{" + lead + "}"}
			}
			i = len(n.items)
			n.gaps = n.gaps.Append(d.space(), d.unit)
			n.items = append(n.items, &node{name: name, head: tomledit.Quote(name) + d.colon})
		}
		lead = commalist.Lead(n.gaps[i])
		n = n.items[i]
	}
	value.name = n.name
	value.head = n.head
	*n = *value
}

func (n *node) remove(name string) {
	if i := n.index(name); i >= 0 {
		n.gaps = n.gaps.Delete(i)
		n.items = slices.Delete(n.items, i, i+1)
		if len(n.items) == 0 && isBlank(n.gaps[0]) {
			n.gaps = commalist.Gaps{"{}"}
		}
	}
}

// isBlank reports whether raw is null, or brackets with not even a comment in them.
func isBlank(raw string) bool {
	onlyBrackets := raw != "" && strings.Trim(raw, "[]{} \t\r\n") == ""
	return raw == "null" || onlyBrackets
}
