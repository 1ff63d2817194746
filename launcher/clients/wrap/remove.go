package wrap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"corral/launcher/clients"
	"corral/launcher/install"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

// stopWait is how long running servers are given to stop before their files go.
const stopWait = 3 * time.Second

// Remove takes a server out of the clients' configs, stops it and forgets it.
// Its private home, its log and the backups that name it stay, unless purge is set.
func (a Adopter) Remove(name string, purge bool) error {
	if err := profiles.CheckName(name); err != nil {
		return err
	}
	files, _ := a.files(nil, true)
	var backups []string
	if purge {
		backups = a.backupsOf(name, files)
	}
	profile, err := os.ReadFile(a.Dirs.Profile(name))
	leftovers := append([]string{a.Dirs.PrivateHome(name), a.logOf(name), a.profileCopy(name)}, backups...)
	canPurge := purge && slices.ContainsFunc(leftovers, present)
	if err != nil && !canPurge {
		_, err = profiles.Load(a.Dirs.Profiles(), name)
		return err
	}
	if err := a.takeOut(name, files, purge); err != nil {
		return err
	}
	if !purge {
		if err := state.WriteFile(a.profileCopy(name), profile); err != nil {
			return err
		}
	}
	if err := a.forget(name); err != nil {
		return err
	}
	if purge {
		return a.purge(name, backups)
	}
	a.Screen.Say(term.Bold, fmt.Sprintf("Removed %q. Its data stays in %s, and a copy of its profile in %s.",
		name, a.Dirs.Abbreviate(a.Dirs.PrivateHome(name)), a.Dirs.Abbreviate(a.Dirs.Backups())))
	return nil
}

func (a Adopter) logOf(name string) string { return filepath.Join(a.Dirs.Logs(), name) }

func (a Adopter) profileCopy(name string) string {
	return filepath.Join(a.Dirs.Backups(), name+".toml")
}

func present(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// takeOut removes the entries that run a server.
func (a Adopter) takeOut(name string, files []clients.File, purge bool) error {
	t := tally{screen: a.Screen}
	a.each(files, &tally{screen: a.Screen}, func(f clients.File, e clients.Entry) {
		if profileOf(e) != name {
			return
		}
		if !f.Editable() || a.tracked(f) {
			t.fail(a.title(f, e)+" still runs it", hint.Errorf("that file is YAML or tracked by git").
				Hint("take the entry out yourself, or run %s", term.Command("corral", "unwrap", f.Path)))
			return
		}
		if purge {
			a.backedUp[f.Path] = true // a new backup would hold the entry's secrets
		}
		if err := a.edit(f, func(config *clients.Config) error { return config.Remove(e) }); err != nil {
			t.fail(a.title(f, e)+" is left as it is", err)
			return
		}
		a.Screen.Say(term.Plain, "Took out "+a.title(f, e)+".")
	})
	return t.err("taken out")
}

// forget deletes a server's approval and the rest of its records, and waits for it to stop.
func (a Adopter) forget(name string) error {
	var failures []error
	for _, path := range append(a.Dirs.Records(name), a.Dirs.Profile(name)) {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	a.Dirs.Announce()
	for deadline := time.Now().Add(stopWait); a.Dirs.Running()[name] > 0 && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
	install.Sweep(a.Dirs, name, "")
	return errors.Join(failures...)
}

// backupsOf returns the backups of configs that hold a server's entry, wrapped or as it was before.
func (a Adopter) backupsOf(name string, files []clients.File) (paths []string) {
	type place struct {
		series clients.Series
		entry  string
	}
	places := map[place]bool{}
	list, _ := a.wrappings(name) // without a record, the entries themselves tell
	for _, w := range list {
		places[place{clients.SeriesOf(w.File), w.Entry}] = true
	}
	note := func(series clients.Series, entries []clients.Entry) {
		for _, e := range entries {
			if profileOf(e) == name {
				places[place{series, e.Name}] = true
			}
		}
	}
	for _, f := range files {
		if config, err := clients.Open(f); err == nil { // takeOut reports it
			note(clients.SeriesOf(f.Path), config.Entries())
		}
	}
	backups := clients.Backups(a.Dirs.Backups())
	for _, backup := range backups {
		note(backup.Series, backup.Entries)
	}
	for _, backup := range backups {
		if slices.ContainsFunc(backup.Entries, func(e clients.Entry) bool { return places[place{backup.Series, e.Name}] }) {
			paths = append(paths, backup.Path)
		}
	}
	return paths
}

// purge deletes what is left of a server. The files that it saved are the user's, and go only after a yes.
func (a Adopter) purge(name string, backups []string) error {
	for _, path := range append([]string{a.logOf(name), a.profileCopy(name)}, backups...) {
		if err := state.RemoveTree(path); err != nil {
			return err
		}
	}
	a.Screen.Say(term.Bold, fmt.Sprintf("Removed %q, with its log and the backups that held its entry (%d).", name, len(backups)))

	home := a.Dirs.PrivateHome(name)
	files, unread, skipped := filesIn(home)
	files = slices.DeleteFunc(files, isSeed)
	for _, folder := range unread {
		files = append(files, folder+" (a folder that cannot be read)")
	}
	for _, folder := range skipped {
		if hasFiles(filepath.Join(home, folder)) {
			files = append(files, folder+" (a folder, with all that is in it)")
		}
	}
	if len(files) > 0 {
		a.list(fmt.Sprintf("It saved these in %s, and they may exist nowhere else:", a.Dirs.Abbreviate(home)), files)
		yes, err := a.Screen.Ask("Delete them?")
		if err != nil {
			return hint.Errorf("the files above are kept, since there is no terminal to ask on").
				Hint("to delete them, run %s", term.Command("corral", "remove", name, "--purge", "--yes"))
		}
		if !yes {
			a.Screen.Say(term.Plain, "They are kept.")
			return nil
		}
	}
	if err := state.RemoveTree(home); err != nil {
		return err
	}
	a.Screen.Say(term.Plain, "Its private home is deleted.")
	return nil
}
