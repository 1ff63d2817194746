package adopt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"corral/launcher/clients"
	"corral/launcher/display"
	"corral/launcher/install"
	"corral/launcher/store"
	"corral/profiles"
	"corral/sandbox/hint"
)

// Remove takes a server out of the clients' configs and forgets it.
// Its private home and its log stay, unless purge is set.
func (a Adopter) Remove(name string, purge bool) error {
	if err := profiles.CheckName(name); err != nil {
		return err
	}
	data := []string{a.Dirs.PrivateHome(name), filepath.Join(a.Dirs.Logs(), name)}
	profile, err := os.ReadFile(a.Dirs.Profile(name))
	if _, noLog := os.Stat(data[1]); err != nil && (!purge || noLog != nil) {
		_, err = profiles.Load(a.Dirs.Profiles(), name)
		return err
	}
	files, _ := a.files(nil, true)
	t := tally{screen: a.Screen}
	a.each(files, &tally{screen: a.Screen}, func(f clients.File, e clients.Entry) {
		switch {
		case profileOf(e) != name:
		case !f.Editable() || a.tracked(f):
			t.fail(a.title(f, e)+" still runs it", hint.Errorf("that file is YAML or tracked by git").
				Hint("take the entry out yourself, or run %s", display.Command("corral", "unwrap", f.Path)))
		default:
			if err := a.edit(f, func(config *clients.Config) error { return config.Remove(e) }); err != nil {
				t.fail(a.title(f, e)+" is left as it is", err)
			} else {
				a.Screen.Say(display.Plain, "Took out "+a.title(f, e)+".")
			}
		}
	})
	if t.failed > 0 {
		return t.err("taken out")
	}
	if !purge {
		if err := store.WriteFile(filepath.Join(a.Dirs.Backups(), name+".toml"), profile); err != nil {
			return err
		}
	}
	for _, path := range append(a.Dirs.Records(name), a.Dirs.Profile(name)) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	install.Sweep(a.Dirs, name, "")
	if purge {
		a.Screen.Say(display.Bold, fmt.Sprintf("Removed %q, with its own home and its log.", name))
		return errors.Join(store.RemoveTree(data[0]), store.RemoveTree(data[1]))
	}
	a.Screen.Say(display.Bold, fmt.Sprintf("Removed %q. Its data stays in %s, and a copy of its profile in %s.", name, a.Dirs.Abbreviate(data[0]), a.Dirs.Abbreviate(a.Dirs.Backups())))
	return nil
}
