package clients

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"corral/profiles/tomledit"
	"corral/profiles/tomledit/commalist"

	"github.com/BurntSushi/toml"
)

type tomlDocument struct{ tomledit.Doc }

func parseTOML(source string) (*tomlDocument, error) {
	doc, err := tomledit.Parse(source)
	if err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		return nil, malformed("TOML, or a key given twice", source, syntax.Position.Line, syntax.Position.Col)
	}
	return &tomlDocument{doc}, nil
}

func (d *tomlDocument) raw(key []string) string                      { return d.Raw(key) }
func (d *tomlDocument) list(key []string) (commalist.Gaps, []string) { return d.List(key) }
func (d *tomlDocument) space() string                                { return " " }

func (d *tomlDocument) root() *node {
	data, keys := d.Data()
	order := map[string]int{} // of the servers, which are the keys' second parts
	for i, key := range slices.Backward(keys) {
		if len(key) > 1 && key[0] == "mcp_servers" {
			order[key[1]] = i
		}
	}
	return decodedNode(data, order)
}

func (d *tomlDocument) apply(edits []edit) (err error) {
	doc := d.Doc
	for _, e := range edits {
		if e.raw == "" {
			doc, err = doc.Delete(e.key)
		} else {
			doc, err = doc.Set(e.key, e.raw)
		}
		if err != nil {
			return err
		}
	}
	d.Doc = doc
	return nil
}

// decodedNode converts what the TOML library returns. Members are sorted by order, then name.
func decodedNode(value any, order map[string]int) *node {
	n := &node{}
	switch v := value.(type) {
	case string:
		n = &node{kind: text, text: v}
	case []any:
		n.kind = array
		for _, item := range v {
			n.items = append(n.items, decodedNode(item, order))
		}
	case map[string]any:
		n.kind = table
		byOrder := func(a, b string) int { return cmp.Or(order[a]-order[b], cmp.Compare(a, b)) }
		for _, name := range slices.SortedFunc(maps.Keys(v), byOrder) {
			item := decodedNode(v[name], order)
			item.name = name
			n.items = append(n.items, item)
		}
	default:
		n = &node{kind: scalar, text: fmt.Sprint(v)}
	}
	return n
}
