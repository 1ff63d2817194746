package profiles

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"corral/sandbox/hint"
)

// A value is one kind of right-hand side.
type value interface {
	// read checks, normalises and stores what the TOML parser produced.
	read(raw any) error
	// format returns the value as TOML, or "" if it is empty.
	format() string
}

// A cleaner checks a string and returns its normal form.
type cleaner func(string) (string, error)

// A typeError says what the value should have been.
type typeError string

func (e typeError) Error() string { return "must be " + string(e) }

// An itemError blames one item of a value, which may be lines below its key.
type itemError struct {
	error
	item string
}

func (e itemError) Unwrap() error { return e.error }

type text struct {
	to    *string
	clean cleaner
}

func (v text) read(raw any) (err error) {
	s, ok := raw.(string)
	if !ok {
		return typeError("a string")
	}
	*v.to, err = v.clean(s)
	return err
}

func (v text) format() string {
	if *v.to == "" {
		return ""
	}
	return quote(*v.to)
}

type boolean struct{ to *bool }

func (v boolean) read(raw any) error {
	b, ok := raw.(bool)
	if !ok {
		return typeError("true or false")
	}
	*v.to = b
	return nil
}

func (v boolean) format() string {
	if !*v.to {
		return ""
	}
	return "true"
}

// A negated is a boolean that is true unless set, stored as its opposite.
type negated struct{ to *bool }

func (v negated) read(raw any) error {
	err := boolean(v).read(raw)
	*v.to = !*v.to
	return err
}

func (v negated) format() string {
	if !*v.to {
		return ""
	}
	return "false"
}

type date struct{ to *Date }

func (v date) read(raw any) error {
	s, _ := raw.(string)
	// The parser tells a date from a time only by the name of its zone.
	if t, ok := raw.(time.Time); ok && t.Location().String() == "date-local" {
		s = t.Format(time.DateOnly)
	}
	if _, err := time.Parse(time.DateOnly, s); err != nil {
		return typeError("a date, with no time")
	}
	*v.to = Date(s)
	return nil
}

func (v date) format() string { return string(*v.to) }

// A set is a list whose order and repeats mean nothing.
type set struct {
	to    *[]string
	clean cleaner
}

func (v set) read(raw any) error {
	items, err := readList(raw, v.clean)
	*v.to = sortedSet(items)
	return err
}

func (v set) format() string { return formatList(sortedSet(*v.to)) }

func sortedSet(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// An optionalSet is a set for which being empty and being absent differ.
type optionalSet struct {
	to    **[]string
	clean cleaner
}

func (v optionalSet) read(raw any) error {
	*v.to = new([]string)
	return set{*v.to, v.clean}.read(raw)
}

func (v optionalSet) format() string {
	if *v.to == nil {
		return ""
	}
	return cmp.Or(set{*v.to, v.clean}.format(), "[]")
}

type command struct{ to *[]string }

func (v command) read(raw any) error {
	words, err := readList(raw, cleanText)
	if err != nil {
		return err
	}
	if len(words) == 0 || words[0] == "" {
		return hint.Errorf("no program is named").Hint(`write command = ["program", "argument"]`)
	}
	words[0], err = cleanProgram(words[0])
	if err != nil {
		return err
	}
	// Only the spelling of a variable is checked here. It is looked up at launch.
	allSet := func(string) (string, bool) { return "", true }
	for _, arg := range words[1:] {
		if _, err := expandOne(arg, allSet); err != nil {
			return itemError{err, arg}
		}
	}
	*v.to = words
	return nil
}

func (v command) format() string { return formatList(*v.to) }

func readList(raw any, clean cleaner) ([]string, error) {
	const wrongType = typeError("a list of strings")
	list, ok := raw.([]any)
	if !ok {
		return nil, wrongType
	}
	items := make([]string, len(list))
	for i, item := range list {
		s, ok := item.(string)
		if !ok {
			return nil, wrongType
		}
		cleaned, err := clean(s)
		if err != nil {
			return nil, itemError{err, s}
		}
		items[i] = cleaned
	}
	return items, nil
}

// readNamed reads a table whose keys the user chose. An empty one leaves the map nil.
func readNamed[T any](raw any, to *map[string]T, wrongType typeError, read func(name string, item any) (T, error)) error {
	table, ok := raw.(map[string]any)
	if !ok {
		return wrongType
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		item, err := read(name, table[name])
		if err != nil {
			return itemError{err, name}
		}
		if *to == nil {
			*to = map[string]T{}
		}
		(*to)[name] = item
	}
	return nil
}

type variables struct{ to *map[string]string }

func (v variables) read(raw any) error {
	const wrongType = typeError("a table of strings")
	return readNamed(raw, v.to, wrongType, func(name string, item any) (string, error) {
		if _, err := cleanVariable(name); err != nil {
			return "", err
		}
		s, ok := item.(string)
		if !ok {
			return "", wrongType
		}
		// The value stays out of the message: it may be a secret.
		if strings.Contains(s, "\x00") {
			return "", hint.Errorf("the value of %q holds a NUL", name).Hint("remove it")
		}
		return s, nil
	})
}

func (v variables) format() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(*v.to)) {
		lines = append(lines, name+" = "+quote((*v.to)[name]))
	}
	return strings.Join(lines, "\n")
}
