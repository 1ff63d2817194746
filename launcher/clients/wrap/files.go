package wrap

import (
	"fmt"
	"os"
	"path/filepath"

	"corral/launcher/clients"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// files returns the named configs. With no name it returns those of every
// client, here and at user level, and if far is set, any other that corral wrote to.
func (a Adopter) files(paths []string, far bool) (files []clients.File, err error) {
	configHome := filepath.Dir(a.Dirs.Config)
	for _, path := range paths {
		if path, err = filepath.Abs(path); err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return nil, hint.For(err).Hint("name a client's config file, or none to find them all")
		}
		files = append(files, clients.Named(path, a.Dirs.Home, configHome))
	}
	if len(paths) > 0 {
		return files, nil
	}
	files = clients.Discover(a.Dirs.Home, configHome, a.Place.Dir)
	if !far {
		return files, nil
	}
	seen := map[string]bool{"": true}
	for _, f := range files {
		real, _ := filepath.EvalSymlinks(f.Path)
		seen[real] = true
	}
	for _, name := range a.recorded() {
		list, _ := a.wrappings(name) // reported where the record is needed
		for _, w := range list {
			if real, _ := filepath.EvalSymlinks(w.File); !seen[real] {
				seen[real] = true
				files = append(files, clients.Named(w.File, a.Dirs.Home, configHome))
			}
		}
	}
	return files, nil
}

// edit changes a config as it is on disk now, and saves it.
func (a Adopter) edit(f clients.File, change func(*clients.Config) error) error {
	if busy := f.Busy(a.Dirs.Home); busy != "" {
		return hint.Errorf("%s", busy).Hint("quit it, and run this again")
	}
	unlock, err := state.Lock(a.Dirs.Backups()) // against another corral
	if err != nil {
		return err
	}
	defer unlock()
	config, err := clients.Open(f)
	if err != nil {
		return err
	}
	if err := change(config); err != nil {
		return err
	}
	backups := a.Dirs.Backups()
	if a.backedUp[f.Path] {
		backups = ""
	}
	backup, err := config.Save(backups)
	if backup != "" {
		a.backedUp[f.Path] = true
		a.Screen.Say(term.Dim, "The file as it was: "+a.Dirs.Abbreviate(backup))
	}
	return err
}

// A tally goes on past failures, and reports them as they come.
type tally struct {
	screen       *term.Screen
	done, failed int
}

func (t *tally) fail(what string, err error) {
	t.failed++
	t.screen.Problem(what, err)
}

// each calls do for every entry of the files that unwrap and remove may touch.
// An entry that only has a profile's name in common with the user's is not one.
func (a Adopter) each(files []clients.File, t *tally, do func(clients.File, clients.Entry)) {
	a.everyEntry(files, t, func(f clients.File, e clients.Entry) {
		if why := a.notTheUsers(f, e); why != "" {
			a.Screen.Say(term.Yellow, fmt.Sprintf("%s is left as it is: %s.", a.title(f, e), why))
			return
		}
		do(f, e)
	})
}

// everyEntry calls do for every entry of the files.
func (a Adopter) everyEntry(files []clients.File, t *tally, do func(clients.File, clients.Entry)) {
	for _, f := range files {
		config, err := clients.Open(f)
		if err != nil {
			t.fail("left as it is", err)
			continue
		}
		for _, e := range config.Entries() {
			do(config.File, e)
		}
	}
}

func (a Adopter) title(f clients.File, e clients.Entry) string {
	return fmt.Sprintf("%q in %s", e.Name, a.Dirs.Abbreviate(f.Path))
}
