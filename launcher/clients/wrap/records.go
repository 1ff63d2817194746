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
	"corral/sandbox"
)

// A wrapping is one config entry that the user let run a profile, and how to take that back.
type wrapping struct {
	File    string        `json:"file"`
	Project string        `json:"project,omitempty"`
	Entry   string        `json:"entry"`
	Undo    *clients.Undo `json:"undo,omitempty"`   // nil if it never had another command
	Found   bool          `json:"found,omitzero"`   // someone else wrote the entry
	Agreed  *agreement    `json:"agreed,omitempty"` // nil in the records of the first release
}

type wrapRecord struct {
	Entries []wrapping `json:"entries"`
}

// is compares the project too, since a project's config can be a link to another's.
func (w wrapping) is(f clients.File, e clients.Entry) bool {
	return w.Entry == e.Name && realPath(w.File) == realPath(f.Path) && realPath(w.Project) == realPath(e.Project)
}

// realPath follows links as far as the path exists.
func realPath(path string) string {
	if path == "" {
		return ""
	}
	real, _, _ := sandbox.Trace(path)
	return real
}

func (a Adopter) wrappings(name string) ([]wrapping, error) {
	record, err := state.Load[wrapRecord](a.Dirs.Wraps(name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, state.ErrDamaged) {
		err = nil // unwrap then works from the profile, and projects are asked about again
	}
	return record.Entries, err
}

// recorded lists the servers that have wrappings, whether or not they still have a profile.
func (a Adopter) recorded() (names []string) {
	records, _ := os.ReadDir(filepath.Dir(a.Dirs.Wraps(""))) // no folder, no records
	for _, record := range records {
		if name, ok := strings.CutSuffix(record.Name(), ".json"); ok {
			names = append(names, name)
		}
	}
	return names
}

// wrappingOf returns the record of an entry. If there is none, it returns what it would be for a found one.
func (a Adopter) wrappingOf(name string, f clients.File, e clients.Entry) (w wrapping, onRecord bool) {
	list, _ := a.wrappings(name) // a record that cannot be read approves nothing
	if i := slices.IndexFunc(list, func(w wrapping) bool { return w.is(f, e) }); i >= 0 {
		return list[i], true
	}
	return wrapping{File: f.Path, Project: e.Project, Entry: e.Name, Found: true}, false
}

// rememberWritten is called before the config is saved, so that a crash leaves no entry without its undo.
func (a Adopter) rememberWritten(name string, config *clients.Config, e clients.Entry, undo *clients.Undo) error {
	for _, now := range config.Entries() {
		if now.Name == e.Name && now.Project == e.Project {
			e = now
		}
	}
	w := wrapping{File: config.File.Path, Project: e.Project, Entry: e.Name, Undo: undo, Agreed: agree(a.termsOf(config.File, e))}
	return a.remember(name, config.File, e, w)
}

func (a Adopter) remember(name string, f clients.File, e clients.Entry, w wrapping) error {
	unlock, err := state.Lock(filepath.Dir(a.Dirs.Wraps(name)))
	if err != nil {
		return err
	}
	defer unlock()
	list, err := a.wrappings(name)
	if err != nil {
		return err
	}
	list = slices.DeleteFunc(list, func(old wrapping) bool { return old.is(f, e) })
	return state.Save(a.Dirs.Wraps(name), wrapRecord{append(list, w)})
}
