package wrap

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

// enrol has a draft approved under a name, and tries it. A profile of that name
// that exists is used as it is. After a failed trial the profile stays, to be mended.
func (w Wrapper) enrol(name string, d *draft, project string) error {
	r := w.Review
	r.Lookup = r.Lookup.Over(d.values)
	if project != "" {
		r.Place = plan.Place{Dir: project, Workspace: project}
		r.Project = project
	}
	profile, err := profiles.Load(w.Dirs.Profiles(), name)
	fresh := err != nil
	var folders []string
	if fresh { // what goes with a profile happens once, when it is shown
		profile = d.Profile
		folders = d.Create
		w.showNotes(d)
		w.showCarries(d.Carry)
	}
	undo, err := w.create(folders)
	if err != nil {
		undo()
		return err
	}
	resolved, err := r.Command(name, profile)
	if err != nil {
		undo()
		return err
	}
	if err := w.offerData(name, d.Proposal, fresh); err != nil {
		return err
	}
	if fresh {
		if err := w.writeNewProfile(name, profile); err != nil {
			return err
		}
	}
	if err := w.guardEnvFile(d.envFile); err != nil {
		return err
	}
	if err := r.Save(resolved); err != nil {
		return err
	}
	if d.foreign {
		return tryWithoutSecrets(r, resolved, d)
	}
	return r.Definitions(resolved)
}

func (w Wrapper) writeNewProfile(name string, profile profiles.Profile) error {
	if _, err := os.Lstat(w.Dirs.Profile(name)); err == nil {
		return hint.Errorf("a profile named %q was written meanwhile", name).Hint("run this again")
	}
	if !w.stillRun(name) { // what projects were allowed was an earlier profile of this name
		if err := os.RemoveAll(w.Dirs.Wraps(name)); err != nil {
			return err
		}
	}
	return state.WriteFile(w.Dirs.Profile(name), []byte(profile.Canonical()))
}

// create makes the folders that a grant needs before it can be shown. Undo removes them again.
func (w Wrapper) create(dirs []string) (undo func(), err error) {
	var made []string
	undo = func() {
		for _, dir := range made {
			_ = os.Remove(dir) // if it is no longer empty, it stays
		}
	}
	for _, dir := range dirs {
		dir = w.Dirs.Expand(dir)
		for missing := dir; ; missing = filepath.Dir(missing) {
			if _, err := os.Lstat(missing); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			made = append(made, missing)
		}
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return undo, err
		}
	}
	return undo, nil
}

func (w Wrapper) showNotes(d *draft) {
	for _, note := range d.Notes {
		w.Screen.Item(term.Plain, "note: ", note)
	}
}
