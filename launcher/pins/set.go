package pins

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/scan"
	"corral/launcher/state"
	"corral/sandbox/hint"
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

// Has reports whether the set has the very definition.
func (s Set) Has(d Definition) bool {
	return slices.ContainsFunc(s[d.ID()], func(have Definition) bool { return have.Hash == d.Hash })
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
	slices.SortStableFunc(list, func(a, b Definition) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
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

type record struct {
	Definitions []Definition `json:"definitions"`
}

// load returns an empty set beside any error, so that a damaged store holds everything.
func load(path string) (Set, error) {
	stored, err := state.Load[record](path)
	set := Set{}
	for _, d := range stored.Definitions {
		set.Add(d)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return set, err
}

// Approved returns a server's pins.
func Approved(dirs state.Dirs, server string) (Set, error) {
	set, err := load(dirs.Pins(server))
	if errors.Is(err, state.ErrDamaged) {
		err = hint.Errorf("the pin store %w, so every definition is held", err).
			Hint("run `corral approve %s` to review them again", server)
	}
	return set, err
}

// Held returns what running servers were last seen to offer without approval.
func Held(dirs state.Dirs, server string) Set {
	set, _ := load(dirs.Held(server)) // it is written again when next seen
	return set
}

// change rewrites a store under its folder's lock.
func change(path string, edit func(Set)) error {
	unlock, err := state.Lock(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()
	set, err := load(path)
	if err != nil && !errors.Is(err, state.ErrDamaged) {
		return err
	}
	edit(set)
	return state.Save(path, record{set.List()})
}

// Pin approves definitions. Where one is among what the server offers now, its
// earlier forms go, unless they are too.
func Pin(dirs state.Dirs, server string, definitions []Definition, current Set) error {
	err := change(dirs.Pins(server), func(set Set) {
		for _, d := range definitions {
			if current.Has(d) {
				set[d.ID()] = slices.DeleteFunc(set[d.ID()], func(old Definition) bool { return !current.Has(old) })
			}
		}
		for _, d := range definitions {
			set.Add(d)
		}
	})
	if err != nil || len(definitions) == 0 {
		return err
	}
	return change(dirs.Held(server), func(set Set) {
		for _, d := range definitions {
			set[d.ID()] = slices.DeleteFunc(set[d.ID()], func(held Definition) bool { return held.Hash == d.Hash })
		}
	})
}

// Hold keeps definitions for review: the last few forms of each, within the limits of one list.
func Hold(dirs state.Dirs, server string, definitions []Definition) error {
	const forms = 3
	return change(dirs.Held(server), func(set Set) {
		count, size := 0, 0
		for _, d := range set.List() {
			count, size = count+1, size+len(d.Text)
		}
		for _, d := range definitions {
			if variants := set[d.ID()]; len(variants) >= forms && !set.Has(d) {
				set[d.ID()], count, size = variants[1:], count-1, size-len(variants[0].Text)
			}
			if count < maxListed && size+len(d.Text) <= maxListBytes && set.Add(d) {
				count, size = count+1, size+len(d.Text)
			}
		}
	})
}

// A Scanner looks for poison in one server's definitions.
type Scanner map[string]string // the other servers' tools, and whose they are

// NewScanner reads the other servers' pins. A name that is in own too is not theirs alone.
func NewScanner(dirs state.Dirs, server string, own func(tool string) bool) Scanner {
	foreign := Scanner{}
	for _, other := range dirs.Names() {
		if other == server {
			continue
		}
		set, _ := Approved(dirs, other) // that server's own review reports it
		for id := range set {
			if id.Kind == Tool && !own(id.Name) {
				foreign[id.Name] = other
			}
		}
	}
	return foreign
}

// Scan returns what is suspicious in a definition.
func (s Scanner) Scan(d Definition) []scan.Finding { return scan.Definition(jsontext.Value(d.Text), s) }
