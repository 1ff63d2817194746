package profiles

import (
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

func (v negated) format() string { return strings.Replace(boolean(v).format(), "true", "false", 1) }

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

type command struct{ to *[]string }

func (v command) read(raw any) error {
	words, err := readList(raw, cleanText)
	if err != nil {
		return err
	}
	if len(words) == 0 || words[0] == "" {
		return hint.Errorf("no program is named").Hint(`write command = ["program", "argument"]`)
	}
	if words[0], err = cleanProgram(words[0]); err != nil {
		return err
	}
	for _, arg := range words[1:] {
		if _, err := Expand([]string{arg}, func(string) (string, bool) { return "", true }); err != nil {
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
		var err error
		if items[i], err = clean(s); err != nil {
			return nil, itemError{err, s}
		}
	}
	return items, nil
}

type variables struct{ to *map[string]string }

func (v variables) read(raw any) error {
	const wrongType = typeError("a table of strings")
	table, ok := raw.(map[string]any)
	if !ok {
		return wrongType
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if _, err := cleanVariable(name); err != nil {
			return itemError{err, name}
		}
		s, ok := table[name].(string)
		if !ok {
			return itemError{wrongType, name}
		}
		// The value stays out of the message: it may be a secret.
		if strings.Contains(s, "\x00") {
			return itemError{hint.Errorf("the value of %q holds a NUL", name).Hint("remove it"), name}
		}
		if *v.to == nil {
			*v.to = map[string]string{}
		}
		(*v.to)[name] = s
	}
	return nil
}

func (v variables) format() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(*v.to)) {
		lines = append(lines, name+" = "+quote((*v.to)[name]))
	}
	return strings.Join(lines, "\n")
}
