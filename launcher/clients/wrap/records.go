package wrap

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/state"
)

type bindingRecord struct {
	Entries []binding `json:"entries"`
}

func (w Wrapper) bindings(name string) ([]binding, error) {
	record, err := state.Load[bindingRecord](w.Dirs.Wraps(name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, state.ErrDamaged) {
		err = nil // unwrap then works from the profile, and projects are asked about again
	}
	return record.Entries, err
}

// recorded lists the servers that have bindings, whether or not they still have a profile.
func (w Wrapper) recorded() (names []string) {
	records, _ := os.ReadDir(filepath.Dir(w.Dirs.Wraps(""))) // no folder, no records
	for _, record := range records {
		if name, ok := strings.CutSuffix(record.Name(), ".json"); ok {
			names = append(names, name)
		}
	}
	return names
}

// bindingOf returns the record of an entry. If there is none, it returns what it would be for a found one.
func (w Wrapper) bindingOf(name string, f clients.File, e clients.Entry) (b binding, onRecord bool) {
	list, _ := w.bindings(name) // a record that cannot be read approves nothing
	if i := slices.IndexFunc(list, func(b binding) bool { return b.is(f, e) }); i >= 0 {
		return list[i], true
	}
	return binding{File: f.Path, Project: e.Project, Entry: e.Name, Found: true}, false
}

// rememberWritten is called before the config is saved, so that a crash leaves no entry without its undo.
func (w Wrapper) rememberWritten(name string, config *clients.Config, e clients.Entry, undo *clients.Undo) error {
	for _, now := range config.Entries() {
		if now.Name == e.Name && now.Project == e.Project {
			e = now
		}
	}
	b := binding{File: config.File.Path, Project: e.Project, Entry: e.Name, Undo: undo}
	b.Agreed = agree(w.clausesOf(config.File, e))
	return w.remember(name, config.File, e, b)
}

func (w Wrapper) remember(name string, f clients.File, e clients.Entry, b binding) error {
	unlock, err := state.Lock(filepath.Dir(w.Dirs.Wraps(name)))
	if err != nil {
		return err
	}
	defer unlock()
	list, err := w.bindings(name)
	if err != nil {
		return err
	}
	list = slices.DeleteFunc(list, func(old binding) bool { return old.is(f, e) })
	return state.Save(w.Dirs.Wraps(name), bindingRecord{append(list, b)})
}
