package profiles

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"corral/sandbox/hint"

	"github.com/BurntSushi/toml"
)

// Parse checks and normalises a profile. The name is used only in errors.
func Parse(name string, text []byte) (Profile, error) {
	var p Profile
	d := decoder{name: name, text: text, fields: p.fields(), seen: map[string]toml.Primitive{}}
	if err := d.decode(); err != nil {
		return Profile{}, err
	}
	if err := d.checkWhole(p); err != nil {
		return Profile{}, err
	}
	return p, nil
}

// A decoder walks the tables itself, since the library's struct decoding
// ignores the case of keys and would let "Read" replace "read".
type decoder struct {
	name   string
	text   []byte
	fields []field
	meta   toml.MetaData
	seen   map[string]toml.Primitive // by dotted key
}

func (d *decoder) decode() error {
	head := string(d.text[:min(2, len(d.text))])
	if head == "\xff\xfe" || head == "\xfe\xff" || len(head) == 2 && strings.Count(head, "\x00") == 1 {
		return d.errorf(0, "the file is in UTF-16").Hint("save it as UTF-8")
	}
	var top map[string]toml.Primitive
	var err error
	if d.meta, err = toml.Decode(string(d.text), &top); err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		return d.errorf(syntax.Position.Line, "%s", escape(cmp.Or(syntax.Message, err.Error()))).
			Hint("a profile is TOML: key = \"text\", key = [\"a\", \"b\"] or [table], each key once")
	}
	if len(top) == 0 {
		return d.errorf(0, "the file is empty").
			Hint("it needs at least command = [\"program\", \"argument\"]")
	}
	return d.table("", top)
}

func (d *decoder) table(table string, entries map[string]toml.Primitive) error {
	known := keysOf(d.fields, table)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[name]
		if !slices.Contains(known, name) {
			return d.errorf(d.line(entry), "unknown key %q", name).Hint("%s", unknownKeyHint(d.fields, table, name))
		}
		if err := d.entry(dotted(table, name), entry); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entry(key string, entry toml.Primitive) error {
	d.seen[key] = entry
	i := slices.IndexFunc(d.fields, func(f field) bool { return f.key() == key })
	if i < 0 {
		children := d.children(entry)
		if children == nil {
			return d.errorf(d.line(entry), "%s must be a table", key).
				Hint("write [%s], and below it any of %s", key, strings.Join(keysOf(d.fields, key), ", "))
		}
		return d.table(key, children)
	}
	var raw any
	f := d.fields[i]
	err := d.meta.PrimitiveDecode(entry, &raw)
	if err == nil {
		err = f.value.read(raw)
	}
	if err == nil {
		return nil
	}
	line := d.line(entry)
	if bad, ok := errors.AsType[itemError](err); ok {
		line, err = d.itemLine(entry, bad.item), bad.error
	}
	if unknown, ok := errors.AsType[unknownKey](err); ok {
		if at := regexp.MustCompile(`(?m)(^|[{,.])[ \t]*` + regexp.QuoteMeta(unknown.name) + `[ \t]*=`).FindIndex(d.text); at != nil {
			line = bytes.Count(d.text[:at[1]], []byte("\n")) + 1
		}
	}
	if _, ok := errors.AsType[typeError](err); ok {
		return d.errorf(line, "%s %w", key, err).Hint("write it like %s = %s", f.name, f.example)
	}
	return fmt.Errorf("%s: %s: %w", d.place(line), key, err)
}

// checkWhole applies the rules that concern more than one key.
func (d *decoder) checkWhole(p Profile) error {
	if len(p.Command) == 0 {
		return d.errorf(0, "there is no command").
			Hint("put command = [\"program\", \"argument\"] on the first line")
	}
	if w := p.Files.Workspace; w.Write && len(w.Under) == 0 {
		return d.errorf(d.line(d.seen["files.workspace"]), "files.workspace does not say where a project may lie").
			Hint("add under = [\"~/src\"]")
	}
	for _, name := range p.Env.Pass {
		if _, ok := p.Env.Set[name]; ok {
			return d.errorf(d.itemLine(d.seen["env.pass"], name), "variable %q is both passed and set", name).
				Hint("remove it from env.pass or from env.set")
		}
	}
	for _, name := range p.SecretNames() {
		if err := p.checkSecret(name); err != nil {
			return fmt.Errorf("%s: %w", d.place(d.itemLine(d.seen["secrets"], name)), err)
		}
	}
	return nil
}

func (d *decoder) errorf(line int, format string, args ...any) hint.Problem {
	return hint.Errorf("%s: %w", d.place(line), fmt.Errorf(format, args...))
}

// place names a line of the profile, or all of it for line 0.
func (d *decoder) place(line int) string {
	if line == 0 {
		return fmt.Sprintf("profile %q", d.name)
	}
	return fmt.Sprintf("profile %q, line %d", d.name, line)
}

// children returns a table's entries, and nil for any other value.
func (d *decoder) children(entry toml.Primitive) map[string]toml.Primitive {
	var children map[string]toml.Primitive
	if d.meta.PrimitiveDecode(entry, &children) != nil {
		return nil
	}
	return children
}

// A locator fails to decode: the library gives out positions only in errors.
type locator struct{}

func (*locator) UnmarshalTOML(any) error { return errors.ErrUnsupported }

// line returns where an entry is defined. A table that is only implied by a
// dotted key has no position, and takes that of a key in it.
func (d *decoder) line(entry toml.Primitive) int {
	at, _ := errors.AsType[toml.ParseError](d.meta.PrimitiveDecode(entry, &locator{}))
	if children := d.children(entry); at.Position.Line == 0 && len(children) > 0 {
		return d.line(children[slices.Min(slices.Collect(maps.Keys(children)))])
	}
	return at.Position.Line
}

// itemLine returns where an item of a table or list is. List items have no
// positions, so the text is searched from the key on.
func (d *decoder) itemLine(entry toml.Primitive, item string) int {
	if child, ok := d.children(entry)[item]; ok {
		return d.line(child)
	}
	start, n := d.line(entry), 0
	for text := range bytes.Lines(d.text) {
		if n++; n >= start && (bytes.Contains(text, []byte(quote(item))) || bytes.Contains(text, []byte("'"+item+"'"))) {
			return n
		}
	}
	return start
}
