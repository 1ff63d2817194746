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
	tables, ok := listOfTables(raw)
	if !ok {
		return typeError("a list of tables, each headed [[tools.rules]]")
	}
	for i, table := range tables {
		r, err := readRule(table)
		if err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
		*v.to = append(*v.to, r)
	}
	slices.SortFunc(*v.to, func(a, b Rule) int { return strings.Compare(formatTable(a.fields()), formatTable(b.fields())) })
	return nil
}

// listOfTables takes both spellings, [[key]] and key = [{...}], to which the parser gives different types.
func listOfTables(raw any) (tables []map[string]any, ok bool) {
	if headed, ok := raw.([]map[string]any); ok {
		return headed, true
	}
	inline, ok := raw.([]any)
	if !ok {
		return nil, false
	}
	for _, item := range inline {
		table, ok := item.(map[string]any)
		if !ok {
			return nil, false
		}
		tables = append(tables, table)
	}
	return tables, true
}

func readRule(table map[string]any) (Rule, error) {
	var r Rule
	if err := readTable(r.fields(), table); err != nil {
		return Rule{}, err
	}
	namesArgument := !slices.Contains(strings.Split(r.Argument, "."), "")
	limitsValues := r.Allow != nil || len(r.Deny) > 0
	if r.Tool == "" || !namesArgument || !limitsValues {
		return Rule{}, hint.Errorf("it is incomplete").Hint("a rule needs tool, argument, and allow or deny")
	}
	return r, nil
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
				// It is not wrapped, or the whole table would be blamed for having the wrong type.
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
