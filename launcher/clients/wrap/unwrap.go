package wrap

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"corral/launcher/clients"
	"corral/launcher/install"
	"corral/launcher/term"
	"corral/profiles"
	"corral/profiles/catalog"
)

// An entryKey names an entry, whatever its command.
type entryKey struct{ file, project, name string }

// Unwrap gives entries their own commands back, and offers them their data. Profiles and private homes stay.
func (a Adopter) Unwrap(paths []string) error {
	files, err := a.files(paths, true)
	if err != nil {
		return err
	}
	t := tally{screen: a.Screen}
	unwrapped := map[entryKey]string{}
	a.each(files, &t, func(f clients.File, e clients.Entry) {
		name := profileOf(e)
		if name == "" {
			return
		}
		if why := a.notOurs(f, e, name); why != "" {
			a.Screen.Say(term.Yellow, fmt.Sprintf("%s is left as it is: %s.", a.title(f, e), why))
			return
		}
		if err := a.edit(f, func(config *clients.Config) error { return a.unwrap(config, e, name) }); err != nil {
			t.fail(a.title(f, e)+" is left as it is", err)
			return
		}
		t.done++
		unwrapped[entryKey{f.Path, e.Project, e.Name}] = name
		home := a.Dirs.Abbreviate(a.Dirs.PrivateHome(name))
		a.Screen.Say(term.Plain, fmt.Sprintf("%s runs unconfined again. Its private home stays at %s.", a.title(f, e), home))
	})

	// Entries that an earlier run unwrapped are offered their data too: that is how to get it later.
	again := term.Command(append([]string{"corral", "unwrap", "--yes"}, paths...)...)
	offered := map[string]bool{}
	for _, f := range files {
		config, err := clients.Open(f)
		if err != nil {
			continue // reported above
		}
		for _, e := range config.Entries() {
			if len(e.Command) == 0 || profileOf(e) != "" {
				continue
			}
			name, now := unwrapped[entryKey{f.Path, e.Project, e.Name}]
			server := a.bareServer(config.File, e)
			if now {
				a.compareCommands(name, config.File, e, server)
			} else {
				name = a.formerProfile(f, e)
			}
			if name == "" || offered[name] {
				continue
			}
			offered[name] = true
			if err := a.offerBack(name, catalog.Carries(server), again); err != nil {
				t.fail(fmt.Sprintf("some data of %q stays in its private home", name), err)
			}
		}
	}
	a.Screen.Say(term.Bold, fmt.Sprintf("%d unwrapped.", t.done))
	return t.err("unwrapped")
}

// notOurs says why a project's entry must not be given one of the user's commands, or returns "".
func (a Adopter) notOurs(f clients.File, e clients.Entry, name string) string {
	if !a.foreign(f) {
		return ""
	}
	if w, onRecord := a.wrappingOf(name, f, e); onRecord {
		if w.Found && w.Undo == nil {
			return "corral did not write it, and knows no earlier command of its own"
		}
		return ""
	}
	// It is the user's own if the project was moved, or the entry renamed.
	list, _ := a.wrappings(name) // without a record, it is not known to be
	wasOurs := func(w wrapping) bool {
		moved := w.Entry == e.Name && !present(w.File) && !a.tracked(f)
		renamed := realPath(w.File) == realPath(f.Path)
		if w.Undo == nil {
			return false
		}
		return moved || renamed
	}
	if slices.ContainsFunc(list, wasOurs) {
		return ""
	}
	return fmt.Sprintf("corral did not write it, and the profile %q is not approved for this project", name)
}

// formerProfile returns the profile that an entry was last wrapped with, or "".
func (a Adopter) formerProfile(f clients.File, e clients.Entry) (former string) {
	var last time.Time
	for _, name := range a.recorded() {
		if _, onRecord := a.wrappingOf(name, f, e); !onRecord {
			continue
		}
		if info, err := os.Stat(a.Dirs.Wraps(name)); err == nil && info.ModTime().After(last) {
			former, last = name, info.ModTime()
		}
	}
	return former
}

// bareServer describes an unwrapped entry to the catalog, without asking the user for any value.
func (a Adopter) bareServer(f clients.File, e clients.Entry) catalog.Server {
	server := catalog.Server{Home: a.Dirs.Home, Program: e.Command[0], Args: e.Command[1:], Env: map[string]string{}, Git: a.git}
	if request, _ := install.Parse(e.Command); request != nil {
		server.Ecosystem, server.Package = request.Ecosystem, request.Name
		server.Version = request.Version()
		server.Args = e.Command[request.Skip:]
	}
	for name, value := range e.Env {
		server.Env[name] = a.valueOf(f.Client, e, value)
	}
	return server
}

// compareCommands tells the user if the entry has got back another command than its profile ran.
func (a Adopter) compareCommands(name string, f clients.File, e clients.Entry, server catalog.Server) {
	profile, err := profiles.Load(a.Dirs.Profiles(), name)
	if err != nil {
		return
	}
	proposed := slices.Concat(e.Command, catalog.Propose(server).Args)
	if slices.EqualFunc(proposed, profile.Command, a.sameWord) || slices.EqualFunc(e.Command, profile.Command, a.sameWord) {
		return
	}
	a.Screen.Say(term.Yellow, fmt.Sprintf("%s has the command that it had before it was wrapped. Its profile was edited since, and ran: %s",
		a.title(f, e), term.Command(profile.Command...)))
	a.Screen.Say(term.Plain, "To keep that change, make it in the entry too.")
}

// sameWord reports whether wrap could have written a profile's word for an entry's.
func (a Adopter) sameWord(entry, profile string) bool {
	if strings.Contains(profile, "${") || strings.ContainsAny(entry, "${") {
		return true // only the client knows the value
	}
	entry, profile = a.Dirs.Expand(entry), a.Dirs.Expand(profile)
	if entry == profile {
		return true
	}
	// A relative path is written out in the profile.
	end := filepath.Clean("/" + entry)
	return !filepath.IsAbs(entry) && filepath.IsAbs(profile) && strings.HasSuffix(profile+"/", strings.TrimSuffix(end, "/")+"/")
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
