package adopt

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/display"
	"corral/profiles"
)

// Unwrap gives entries their own commands back. Profiles and data stay.
func (a Adopter) Unwrap(paths []string) error {
	files, err := a.files(paths, true)
	if err != nil {
		return err
	}
	t := tally{screen: a.Screen}
	a.each(files, &t, func(f clients.File, e clients.Entry) {
		name := profileOf(e)
		if name == "" {
			return
		}
		if err := a.edit(f, func(config *clients.Config) error { return a.unwrap(config, e, name) }); err != nil {
			t.fail(a.title(f, e)+" is left as it is", err)
			return
		}
		t.done++
		a.Screen.Say(display.Plain, fmt.Sprintf("%s runs unconfined again. What it saved in its own home is in %s.", a.title(f, e), a.Dirs.Abbreviate(a.Dirs.PrivateHome(name))))
		profile, _ := profiles.Load(a.Dirs.Profiles(), name) // without one there is nothing more to say
		for variable, value := range profile.Env.Set {
			if rel, ok := strings.CutPrefix(value, a.Dirs.Home+"/"); ok {
				path := filepath.Join(a.Dirs.PrivateHome(name), rel)
				if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
					a.Screen.Say(display.Yellow, fmt.Sprintf("It goes back to the data that it had before it was wrapped. To keep what it saved since, set %s to %s in the entry, or copy that file.", variable, path))
				}
			}
		}
	})
	a.Screen.Say(display.Bold, fmt.Sprintf("%d unwrapped.", t.done))
	return t.err("unwrapped")
}

func (a Adopter) unwrap(config *clients.Config, e clients.Entry, name string) error {
	list, err := a.wrappings(name)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list, func(w wrapping) bool { return w.is(config.File, e) })
	if i < 0 { // the file was moved, or the entry renamed
		i = slices.IndexFunc(list, func(w wrapping) bool {
			return w.Undo != nil && clients.Named(w.File, a.Dirs.Home, filepath.Dir(a.Dirs.Config)).Client.ID == config.File.Client.ID
		})
	}
	if i >= 0 && list[i].Undo != nil {
		return config.Unwrap(e, *list[i].Undo)
	}
	// It never had another command, so it gets the profile's.
	profile, err := profiles.Load(a.Dirs.Profiles(), name)
	if err != nil {
		return err
	}
	for i, word := range profile.Command {
		profile.Command[i] = a.Dirs.Expand(word)
	}
	command, err := profiles.Expand(profile.Command, func(name string) (string, bool) { value, ok := e.Env[name]; return value, ok })
	if err != nil {
		return err
	}
	_, err = config.Wrap(e, clients.Change{Command: command, Env: profile.Env.Set})
	return err
}
