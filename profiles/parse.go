package profiles

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
	p.placeSecrets()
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
	if isUTF16(d.text) {
		return d.errorf(0, "the file is in UTF-16").Hint("save it as UTF-8")
	}
	var top map[string]toml.Primitive
	meta, err := toml.Decode(string(d.text), &top)
	if err != nil {
		syntax, _ := errors.AsType[toml.ParseError](err)
		return d.errorf(syntax.Position.Line, "%s", escape(cmp.Or(syntax.Message, err.Error()))).
			Hint(`a profile is TOML: key = "text", key = ["a", "b"] or [table], each key once`)
	}
	if len(top) == 0 {
		return d.errorf(0, "the file is empty").
			Hint(`it needs at least command = ["program", "argument"]`)
	}
	d.meta = meta
	return d.table("", top)
}

// isUTF16 reports whether text starts with a byte order mark, or with an ASCII character in two bytes.
func isUTF16(text []byte) bool {
	if len(text) < 2 {
		return false
	}
	head := string(text[:2])
	return head == "\xff\xfe" || head == "\xfe\xff" || strings.Count(head, "\x00") == 1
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

// entry reads a field, or else a table of fields.
func (d *decoder) entry(key string, entry toml.Primitive) error {
	d.seen[key] = entry
	if i := slices.IndexFunc(d.fields, func(f field) bool { return f.key() == key }); i >= 0 {
		return d.field(d.fields[i], entry)
	}
	children := d.children(entry)
	if children == nil {
		return d.errorf(d.line(entry), "%s must be a table", key).
			Hint("write [%s], and below it any of %s", key, strings.Join(keysOf(d.fields, key), ", "))
	}
	return d.table(key, children)
}

func (d *decoder) field(f field, entry toml.Primitive) error {
	var raw any
	err := d.meta.PrimitiveDecode(entry, &raw)
	if err == nil {
		err = f.value.read(raw)
	}
	if err == nil {
		return nil
	}
	line := d.blamedLine(entry, err)
	if _, ok := errors.AsType[typeError](err); ok {
		return d.errorf(line, "%s %w", f.key(), err).Hint("write it like %s = %s", f.name, f.example)
	}
	return fmt.Errorf("%s: %s: %w", d.place(line), f.key(), err)
}

// checkWhole applies the rules that concern more than one key.
func (d *decoder) checkWhole(p Profile) error {
	if len(p.Command) == 0 && !p.IsRemote() {
		return d.errorf(0, "there is no command").
			Hint(`put command = ["program", "argument"] on the first line, or url = "https://..." for a remote server`)
	}
	if err := d.checkKind(p); err != nil {
		return err
	}
	if err := d.checkRemote(p); err != nil {
		return err
	}
	if w := p.Files.Workspace; w.Write && len(w.Under) == 0 {
		return d.errorf(d.line(d.seen["files.workspace"]), "files.workspace does not say where a project may lie").
			Hint(`add under = ["~/src"]`)
	}
	if err := p.Network.checkListen(); err != nil {
		return fmt.Errorf("%s: %w", d.place(d.line(d.seen["network.listen"])), err)
	}
	for _, source := range p.Flows.AllowFrom {
		if err := p.checkAllowedFlow(source); err != nil {
			return fmt.Errorf("%s: %w", d.place(d.itemLine(d.seen["flows.allow_from"], source)), err)
		}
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
