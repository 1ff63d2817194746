package pins

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"corral/launcher/state"
	"corral/sandbox/hint"
)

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
			set[d.ID()] = slices.DeleteFunc(set[d.ID()], d.Same)
		}
	})
}

// Hold keeps definitions for review: the last few forms of each, within the limits of one list.
func Hold(dirs state.Dirs, server string, definitions []Definition) error {
	const maxForms = 3
	return change(dirs.Held(server), func(set Set) {
		held := set.List()
		count := len(held)
		size := 0
		for _, d := range held {
			size += len(d.Text)
		}
		for _, d := range definitions {
			if set.Has(d) {
				continue
			}
			if forms := set[d.ID()]; len(forms) >= maxForms {
				set[d.ID()] = forms[1:]
				count--
				size -= len(forms[0].Text)
			}
			if count < maxListed && size+len(d.Text) <= maxListBytes {
				set.Add(d)
				count++
				size += len(d.Text)
			}
		}
	})
}
