package profiles

import (
	"bytes"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// blamedLine returns the line that an error in an entry's value points to.
func (d *decoder) blamedLine(entry toml.Primitive, err error) int {
	if unknown, ok := errors.AsType[unknownKey](err); ok {
		if line, found := d.keyLine(unknown.name); found {
			return line
		}
	}
	if bad, ok := errors.AsType[itemError](err); ok {
		return d.itemLine(entry, bad.item)
	}
	return d.line(entry)
}

// A locator fails to decode: the library gives out positions only in errors.
type locator struct{}

func (*locator) UnmarshalTOML(any) error { return errors.ErrUnsupported }

// line returns where an entry is defined. A table that is only implied by a
// dotted key has no position, and takes that of a key in it.
func (d *decoder) line(entry toml.Primitive) int {
	at, _ := errors.AsType[toml.ParseError](d.meta.PrimitiveDecode(entry, &locator{}))
	children := d.children(entry)
	if at.Position.Line == 0 && len(children) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(children)))
		return d.line(children[first])
	}
	return at.Position.Line
}

// itemLine returns where an item of a table or list is. List items have no
// positions, so the text is searched from the key on.
func (d *decoder) itemLine(entry toml.Primitive, item string) int {
	if child, ok := d.children(entry)[item]; ok {
		return d.line(child)
	}
	start := d.line(entry)
	for i, text := range strings.Split(string(d.text), "\n") {
		holdsItem := strings.Contains(text, quote(item)) || strings.Contains(text, "'"+item+"'")
		if line := i + 1; line >= start && holdsItem {
			return line
		}
	}
	return start
}

// keyLine searches the text for the first key of that name, in any table.
func (d *decoder) keyLine(name string) (line int, found bool) {
	assignment := regexp.MustCompile(`(?m)(^|[{,.])[ \t]*` + regexp.QuoteMeta(name) + `[ \t]*=`)
	at := assignment.FindIndex(d.text)
	if at == nil {
		return 0, false
	}
	return bytes.Count(d.text[:at[1]], []byte("\n")) + 1, true
}
