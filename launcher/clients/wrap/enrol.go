package wrap

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"corral/launcher/plan"
	"corral/launcher/review"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

// An Adopter is a review that also edits clients' configs.
type Adopter struct {
	review.Review
	backedUp map[string]bool // one backup of a file for each command, however many entries change
}

// New returns an Adopter for one command.
func New(review review.Review) Adopter { return Adopter{review, map[string]bool{}} }

// enrol has a draft approved under a name, and tries it. A profile of that name
// that exists is used as it is. After a failed trial the profile stays, to be mended.
func (a Adopter) enrol(name string, d *draft, project string) error {
	review := a.Review
	review.Lookup = review.Lookup.Over(d.values)
	if project != "" {
		review.Place = plan.Place{Dir: project, Workspace: project}
		review.Project = project
	}
	profile, err := profiles.Load(a.Dirs.Profiles(), name)
	fresh := err != nil
	var folders []string
	if fresh { // what goes with a profile happens once, when it is shown
		profile = d.Profile
		folders = d.Create
		a.showNotes(d)
		a.showCarries(d.Carry)
	}
	undo, err := a.create(folders)
	var resolved *plan.Plan
	if err == nil {
		resolved, err = review.Command(name, profile)
	}
	if err != nil {
		undo()
		return err
	}
	if err := a.offerData(name, d.Proposal, fresh); err != nil {
		return err
	}
	if fresh {
		if err := a.writeNewProfile(name, profile); err != nil {
			return err
		}
	}
	if err := a.guardEnvFile(d.envFile); err != nil {
		return err
	}
	if err := review.Save(resolved); err != nil {
		return err
	}
	if d.foreign {
		return tryWithoutSecrets(review, resolved, d)
	}
	return review.Definitions(resolved)
}

func (a Adopter) writeNewProfile(name string, profile profiles.Profile) error {
	if _, err := os.Lstat(a.Dirs.Profile(name)); err == nil {
		return hint.Errorf("a profile named %q was written meanwhile", name).Hint("run this again")
	}
	if !a.stillRun(name) { // what projects were allowed was an earlier profile of this name
		if err := os.RemoveAll(a.Dirs.Wraps(name)); err != nil {
			return err
		}
	}
	return state.WriteFile(a.Dirs.Profile(name), []byte(profile.Canonical()))
}

// create makes the folders that a grant needs before it can be shown. Undo removes them again.
func (a Adopter) create(dirs []string) (undo func(), err error) {
	var made []string
	undo = func() {
		for _, dir := range made {
			_ = os.Remove(dir) // if it is no longer empty, it stays
		}
	}
	for _, dir := range dirs {
		dir = a.Dirs.Expand(dir)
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

func (a Adopter) showNotes(d *draft) {
	for _, note := range d.Notes {
		a.Screen.Item(term.Plain, "note: ", note)
	}
}
