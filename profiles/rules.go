package profiles

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/sandbox/hint"
)

// A Rule limits the values of one argument of the tools that match a glob.
type Rule struct {
	Tool     string    `json:"tool"`
	Argument string    `json:"argument"` // a dotted path
	Allow    *[]string `json:"allow,omitzero"`
	Deny     []string  `json:"deny,omitempty"`
}

func (r *Rule) fields() []field {
	return []field{
		{"", "tool", text{&r.Tool, cleanText}, `"send_email"`},
		{"", "argument", text{&r.Argument, cleanText}, `"bcc"`},
		{"", "allow", optionalSet{&r.Allow, cleanText}, `["*@acme.com"]`},
		{"", "deny", set{&r.Deny, cleanText}, `["*@example.com"]`},
	}
}

// A nested value is tables of its own, which it formats with their headers.
type nested interface{ tables(key string) string }

// rules is a list of tables. Every rule applies, so their order means nothing.
type rules struct{ to *[]Rule }

func (v rules) read(raw any) error {
	const wrongType = typeError("a list of tables, each headed [[tools.rules]]")
	tables, ok := raw.([]map[string]any)
	inline, isList := raw.([]any)
	for _, item := range inline {
		table, isTable := item.(map[string]any)
		tables, isList = append(tables, table), isList && isTable
	}
	if !ok && !isList {
		return wrongType
	}
	for i, table := range tables {
		var r Rule
		err := readTable(r.fields(), table)
		if err == nil && (r.Tool == "" || slices.Contains(strings.Split(r.Argument, "."), "") || r.Allow == nil && len(r.Deny) == 0) {
			err = hint.Errorf("it is incomplete").Hint("a rule needs tool, argument, and allow or deny")
		}
		if err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
		*v.to = append(*v.to, r)
	}
	slices.SortFunc(*v.to, func(a, b Rule) int { return strings.Compare(formatTable(a.fields()), formatTable(b.fields())) })
	return nil
}

func (v rules) format() string { return "" }

func (v rules) tables(key string) string {
	var b strings.Builder
	for _, r := range *v.to {
		b.WriteString("\n[[" + key + "]]\n" + formatTable(r.fields()))
	}
	return b.String()
}

// readTable reads a table whose name the user chose, or that is one of a list.
func readTable(fields []field, table map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		if i < 0 {
			return hint.For(unknownKey{name}).Hint("%s", unknownKeyHint(fields, "", name))
		}
		if err := fields[i].value.read(table[name]); err != nil {
			if wrong, ok := errors.AsType[typeError](err); ok {
				return hint.Errorf("%s %s", name, wrong.Error()).
					Hint("write it like %s = %s", name, fields[i].example)
			}
			return err
		}
	}
	return nil
}

// An unknownKey is in a table that the TOML library gives no positions for.
type unknownKey struct{ name string }

func (e unknownKey) Error() string { return fmt.Sprintf("unknown key %q", e.name) }

func formatTable(fields []field) string {
	var b strings.Builder
	for _, f := range fields {
		if body := f.value.format(); body != "" {
			b.WriteString(f.name + " = " + body + "\n")
		}
	}
	return b.String()
}
