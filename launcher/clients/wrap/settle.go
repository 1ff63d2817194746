package wrap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"corral/launcher/state"
	"corral/profiles"
	"corral/sandbox/hint"
)

// settle does what a yes to the commands allows before anything runs: it fills the server's private home. It asks nothing.
func (w Wrapper) settle(s *enrolment) error {
	for _, a := range s.entries {
		if a.draft.Obstacle != nil {
			return a.draft.Obstacle
		}
	}
	if err := w.copyKeepsakes(s); err != nil {
		return err
	}
	for _, a := range s.entries {
		for _, seed := range a.draft.Seeds {
			if err := plant(w.Dirs.PrivateHome(s.name), seed); err != nil {
				return fmt.Errorf("cannot write the server's settings: %w", err)
			}
		}
	}
	return nil
}

// record writes the profile of an installed server, and approves its command and access.
// It stays after a failed trial start, to be mended.
func (w Wrapper) record(s *enrolment) error {
	if s.fresh {
		if err := w.writeNewProfile(s.name, s.profile); err != nil {
			return err
		}
		s.written = true
	}
	for _, a := range s.entries {
		if err := w.guardEnvFile(a.draft.envFile); err != nil {
			return err
		}
	}
	if s.isVetted() {
		return nil
	}
	return w.reviewFor(s).Save(s.plan)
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
	if err := os.RemoveAll(w.tenurePath(name)); err != nil { // a new server inherits no names
		return err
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
