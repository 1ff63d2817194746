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
	"corral/launcher/ledger"
	"corral/launcher/plan"
	"corral/launcher/remote/login"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

// stopWait is how long running servers are given to stop before their files go.
const stopWait = 3 * time.Second

// Remove takes a server out of the clients' configs, stops it and forgets it.
// Its private home, its log and the backups that name it stay, unless purge is set.
func (w Wrapper) Remove(name string, purge bool) error {
	if err := profiles.CheckName(name); err != nil {
		return err
	}
	files := w.allFiles()
	var backups []string
	if purge {
		backups = w.backupsOf(name, files)
	}
	profile, err := os.ReadFile(w.Dirs.Profile(name))
	leftovers := append([]string{w.Dirs.PrivateHome(name), w.logOf(name), w.profileCopy(name)}, backups...)
	canPurge := purge && slices.ContainsFunc(leftovers, present)
	if err != nil && !canPurge {
		_, err = profiles.Load(w.Dirs.Profiles(), name)
		return err
	}
	if err := w.takeOut(name, files, purge); err != nil {
		return err
	}
	if !purge {
		if err := state.WriteFile(w.profileCopy(name), profile); err != nil {
			return err
		}
	}
	last, _ := plan.Recorded(w.Dirs, name) // nil if it was never approved
	if err := w.forget(name); err != nil {
		return err
	}
	ledger.Removed(w.Dirs, name, last)
	stillTrusted := w.ForgetSource(name) // a fault of another profile stops no removal
	if purge {
		return errors.Join(w.purge(name, backups), stillTrusted)
	}
	w.Screen.Say(term.Bold, fmt.Sprintf("Removed %q. %s", name, w.keptAfterRemoval(name)))
	return stillTrusted
}

// keptAfterRemoval names a private home only if there is one. A remote server has none.
func (w Wrapper) keptAfterRemoval(name string) string {
	home := w.Dirs.PrivateHome(name)
	backups := w.Dirs.Abbreviate(w.Dirs.Backups())
	if !present(home) {
		return fmt.Sprintf("A copy of its profile stays in %s.", backups)
	}
	return fmt.Sprintf("Its data stays in %s, and a copy of its profile in %s.", w.Dirs.Abbreviate(home), backups)
}

func (w Wrapper) logOf(name string) string { return filepath.Join(w.Dirs.Logs(), name) }

func (w Wrapper) profileCopy(name string) string {
	return filepath.Join(w.Dirs.Backups(), name+".toml")
}

// takeOut removes the entries that run a server.
func (w Wrapper) takeOut(name string, files []clients.File, purge bool) error {
	t := tally{screen: w.Screen}
	w.usersEntries(files, &tally{screen: w.Screen}, func(f clients.File, e clients.Entry) {
		if profileOf(e) != name {
			return
		}
		if !f.Editable() || w.tracked(f) {
			t.fail(w.title(f, e)+" still runs it", hint.Errorf("that file is YAML or tracked by git").
				Hint("take the entry out yourself, or run %s", term.Command("corral", "unwrap", f.Path)))
			return
		}
		if purge {
			w.backedUp[f.Path] = true // a new backup would hold the entry's secrets
		}
		if err := w.removeEntry(f, e); err != nil {
			t.fail(w.title(f, e)+" is left as it is", err)
			return
		}
		w.Screen.Say(term.Plain, "Took out "+w.title(f, e)+".")
	})
	return t.err("taken out")
}

func (w Wrapper) removeEntry(f clients.File, e clients.Entry) error {
	path := overriddenFile(f, e)
	if path == "" {
		return w.edit(f, func(config *clients.Config) error { return config.Remove(e) })
	}
	if err := w.withdraw(f, e); err != nil {
		return err
	}
	if source := originFile(path); hasEntry(source, e.Name) {
		w.Screen.Say(term.Yellow, w.title(source, e)+" has no override now, and runs unconfined unless you turn it off in the client.")
	}
	return nil
}

// forget deletes a server's approval and the rest of its records, and waits for it to stop.
func (w Wrapper) forget(name string) error {
	var failures []error
	for _, path := range append(w.Dirs.Records(name), w.tenurePath(name), w.Dirs.Profile(name)) {
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	w.Dirs.Announce()
	deadline := time.Now().Add(stopWait)
	for w.Dirs.IsRunning(name) && time.Now().Before(deadline) {
		time.Sleep(20 * time.Millisecond)
	}
	_, err := login.Forget(w.Dirs, name) // a refresh that was under way may have stored its token since
	failures = append(failures, err, os.RemoveAll(w.Dirs.Recall(name)), os.RemoveAll(w.Dirs.Questions(name)))
	install.Sweep(w.Dirs, name, "")
	return errors.Join(failures...)
}

// backupsOf returns the backups of configs that hold a server's entry, wrapped or as it was before.
func (w Wrapper) backupsOf(name string, files []clients.File) (paths []string) {
	backups := clients.Backups(w.Dirs.Backups())
	known := backedUpEntries{}
	list, _ := w.bindings(name) // without a record, the entries themselves tell
	for _, b := range list {
		known[backedUpEntry{clients.SeriesOf(b.File), b.Entry}] = true
	}
	for _, f := range files {
		known.addRunning(name, clients.SeriesOf(f.Path), entriesRunning(f, name))
	}
	for _, backup := range backups {
		known.addRunning(name, backup.Series, backup.Entries)
	}
	for _, backup := range backups {
		isKnown := func(e clients.Entry) bool { return known[backedUpEntry{backup.Series, e.Name}] }
		if slices.ContainsFunc(backup.Entries, isKnown) {
			paths = append(paths, backup.Path)
		}
	}
	return paths
}

// A backedUpEntry names an entry through all the backups of its config.
type backedUpEntry struct {
	series clients.Series
	name   string
}

type backedUpEntries map[backedUpEntry]bool

func (known backedUpEntries) addRunning(profile string, series clients.Series, entries []clients.Entry) {
	for _, e := range entries {
		if profileOf(e) == profile {
			known[backedUpEntry{series, e.Name}] = true
		}
	}
}

// purge deletes what is left of a server. The files that it saved are the user's, and go only after a yes.
func (w Wrapper) purge(name string, backups []string) error {
	for _, path := range append([]string{w.logOf(name), w.profileCopy(name)}, backups...) {
		if err := state.RemoveTree(path); err != nil {
			return err
		}
	}
	w.Screen.Say(term.Bold, fmt.Sprintf("Removed %q, with its log and the backups that held its entry (%d).", name, len(backups)))

	home := w.Dirs.PrivateHome(name)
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
		w.list(fmt.Sprintf("It saved these in %s, and they may exist nowhere else:", w.Dirs.Abbreviate(home)), files)
		yes, err := w.Screen.Ask("Delete them?")
		if err != nil {
			return hint.Errorf("the files above are kept, since there is no terminal to ask on").
				Hint("to delete them, run %s", term.Command("corral", "remove", name, "--purge", "--yes"))
		}
		if !yes {
			w.Screen.Say(term.Plain, "They are kept.")
			return nil
		}
	}
	if err := state.RemoveTree(home); err != nil {
		return err
	}
	w.Screen.Say(term.Plain, "Its private home is deleted.")
	return nil
}
