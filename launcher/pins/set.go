package pins

import (
	"cmp"
	"slices"
)

// A Set is definitions by name. One name has several where the server writes it
// differently for different clients.
type Set map[ID][]Definition

// An ID is what a client knows a definition by.
type ID struct {
	Kind Kind
	Name string
}

// ID returns the definition's.
func (d Definition) ID() ID { return ID{d.Kind, d.Name} }

// Has reports whether the set has the definition, shuffled or not.
func (s Set) Has(d Definition) bool {
	_, found := s.Find(d)
	return found
}

// Find returns the set's own form of a definition.
func (s Set) Find(d Definition) (Definition, bool) {
	forms := s[d.ID()]
	if i := slices.IndexFunc(forms, d.Same); i >= 0 {
		return forms[i], true
	}
	return Definition{}, false
}

// Add adds a definition, and reports whether it is new.
func (s Set) Add(d Definition) bool {
	if s.Has(d) {
		return false
	}
	s[d.ID()] = append(s[d.ID()], d)
	return true
}

// List returns the instructions, then the prompts and the tools by name.
func (s Set) List() (list []Definition) {
	for _, variants := range s {
		list = append(list, variants...)
	}
	slices.SortStableFunc(list, func(a, b Definition) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return list
}

// BySent returns the set as a Listing's Known.
func (s Set) BySent() map[string]Definition {
	known := map[string]Definition{}
	for _, variants := range s {
		for _, d := range variants {
			known[d.Sent] = d
		}
	}
	return known
}

// Tools returns the names of the tools, in no order.
func (s Set) Tools() (names []string) {
	for id := range s {
		if id.Kind == Tool {
			names = append(names, id.Name)
		}
	}
	return names
}
