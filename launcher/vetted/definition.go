package vetted

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/pins"
	"corral/launcher/term"
)

// A definition is one as the file has it. What a reviewer reads is what gets pinned: there is no second copy.
type definition struct {
	Kind pins.Kind `toml:"kind"`
	Name string    `toml:"name"`
	// Says is the description or the instructions, line by line. Each has its own quotes, and so cannot pass for a key.
	Says []string `toml:"says"`
	Rest string   `toml:"rest"` // every other member, as JSON
	Hash string   `toml:"sha256"`
}

const description = "description"

// errSaysTwice is for a file in which a reviewer could read one text while the other is pinned.
var errSaysTwice = errors.New("it has its words both in says and in rest")

func (w *writer) definition(d pins.Definition) error {
	says, rest, err := split(d)
	if err != nil {
		return fmt.Errorf("the pin of %s: %w", term.Distrust(d.Title()), err)
	}
	w.header("[[definition]]")
	w.text("kind", string(d.Kind))
	w.text("name", d.Name)
	w.list("says", says)
	if rest != nil {
		if err := rest.Indent(jsontext.WithIndent("  ")); err != nil {
			return err
		}
		fmt.Fprintf(w, "rest = '''\n%s\n'''\n", escapeJSON(string(rest)))
	}
	w.text("sha256", d.Hash)
	return nil
}

// split takes a definition's prose out of its JSON.
func split(d pins.Definition) (says []string, rest jsontext.Value, err error) {
	if d.Kind == pins.Instructions {
		if says := linesOf(jsontext.Value(d.Text)); says != nil {
			return says, nil, nil
		}
		return nil, jsontext.Value(d.Text), nil
	}
	var members map[string]jsontext.Value
	if err := json.Unmarshal([]byte(d.Text), &members); err != nil {
		return nil, nil, err
	}
	delete(members, "name")
	says = linesOf(members[description])
	if says != nil {
		delete(members, description)
	}
	if len(members) == 0 {
		return says, nil, nil
	}
	rest, err = json.Marshal(members, json.Deterministic(true))
	return says, rest, err
}

// linesOf returns nil for what is not a string.
func linesOf(value jsontext.Value) []string {
	var text string
	if value.Kind() != '"' || json.Unmarshal(value, &text) != nil {
		return nil
	}
	return strings.Split(text, "\n")
}

// escapeJSON makes indented JSON fit for a literal string of TOML, with nothing in it unseen.
func escapeJSON(text string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(text, "''", `'\u0027`) {
		if r == '\n' || !term.Invisible(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

func (d definition) read() (pins.Definition, error) {
	title := term.Distrust(string(d.Kind) + " " + d.Name)
	if !slices.Contains([]pins.Kind{pins.Tool, pins.Prompt, pins.Instructions}, d.Kind) {
		return pins.Definition{}, fmt.Errorf("the definition %s is of no known kind", title)
	}
	raw, err := d.join()
	if err != nil {
		return pins.Definition{}, fmt.Errorf("the definition %s: %w", title, err)
	}
	pin := pins.Read(d.Kind, raw)
	if pin.Problem != "" {
		return pin, fmt.Errorf("the definition %s cannot be approved: %s", title, pin.Problem)
	}
	if pin.Hash != d.Hash {
		return pin, fmt.Errorf("the definition %s does not have its sha256", title)
	}
	return pin, nil
}

// join is the reverse of split.
func (d definition) join() (jsontext.Value, error) {
	says, err := json.Marshal(strings.Join(d.Says, "\n"))
	if err != nil {
		return nil, err
	}
	if d.Kind == pins.Instructions {
		if d.Rest == "" {
			return says, nil
		}
		if d.Says != nil {
			return nil, errSaysTwice
		}
		rest := jsontext.Value(d.Rest)
		err := rest.Compact()
		return rest, err
	}
	var rest map[string]jsontext.Value
	if d.Rest != "" {
		if err := json.Unmarshal([]byte(d.Rest), &rest); err != nil {
			return nil, err
		}
	}
	members := map[string]jsontext.Value{}
	maps.Copy(members, rest)
	if d.Says != nil {
		if rest[description] != nil {
			return nil, errSaysTwice
		}
		members[description] = says
	}
	members["name"], err = json.Marshal(d.Name)
	if err != nil {
		return nil, err
	}
	return json.Marshal(members)
}
