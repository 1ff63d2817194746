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
	"corral/sandbox/hint"
)

// An entryKey names an entry, whatever its command.
type entryKey struct{ file, project, name string }

// Unwrap gives entries their own commands back, and offers them their data. Profiles and private homes stay.
func (w Wrapper) Unwrap(paths []string) error {
	files, err := w.filesOr(paths, w.allFiles)
	if err != nil {
		return err
	}
	t := &tally{screen: w.Screen}
	withData := w.withOrigins(files)
	unwrapped := w.unwrapAll(files, t)
	again := term.Command(append([]string{"corral", "unwrap", "--yes"}, paths...)...)
	w.offerAllBack(withData, unwrapped, again, t)
	w.Screen.Say(term.Bold, fmt.Sprintf("%d unwrapped.", t.done))
	return t.err("unwrapped")
}

// unwrapAll returns the profile that each entry ran until now.
func (w Wrapper) unwrapAll(files []clients.File, t *tally) map[entryKey]string {
	unwrapped := map[entryKey]string{}
	dropOverride := func(f clients.File, e clients.Entry) {
		if err := w.withdraw(f, e); err != nil {
			t.fail(w.title(f, e)+" is left as it is", err)
			return
		}
		t.done++
		source := originFile(overriddenFile(f, e))
		unwrapped[entryKey{source.Path, source.Project, e.Name}] = profileOf(e)
		w.Screen.Say(term.Plain, fmt.Sprintf("%s has no override now, and runs unconfined again. %s",
			w.title(source, e), w.whatStays(profileOf(e))))
	}
	for _, f := range files {
		for _, own := range w.overridesOf(f) {
			if !hasFile(files, own.file.Path) {
				dropOverride(own.file, own.entry)
			}
		}
	}
	w.usersEntries(files, t, func(f clients.File, e clients.Entry) {
		name := profileOf(e)
		if name == "" {
			return
		}
		if overriddenFile(f, e) != "" {
			dropOverride(f, e)
			return
		}
		if why := w.noCommandToRestore(f, e, name); why != "" {
			w.sayLeft(f, e, why)
			return
		}
		if err := w.edit(f, func(config *clients.Config) error { return w.unwrap(config, e, name) }); err != nil {
			t.fail(w.title(f, e)+" is left as it is", err)
			return
		}
		t.done++
		unwrapped[entryKey{f.Path, e.Project, e.Name}] = name
		w.Screen.Say(term.Plain, fmt.Sprintf("%s runs unconfined again. %s", w.title(f, e), w.whatStays(name)))
	})
	return unwrapped
}

func (w Wrapper) whatStays(name string) string {
	text := fmt.Sprintf("Its private home stays at %s.", w.Dirs.Abbreviate(w.Dirs.PrivateHome(name)))
	profile, err := profiles.Load(w.Dirs.Profiles(), name)
	if err != nil {
		return text
	}
	if profile.IsRemote() {
		text = fmt.Sprintf("Its profile and any login stay until `corral remove %s`.", name)
	}
	if prefix := profile.Tools.Prefix; prefix != "" {
		text += fmt.Sprintf(" Its tools lose the prefix %q.", prefix)
	}
	return text
}

// offerAllBack includes the entries that an earlier run unwrapped: that is how to get their data later.
func (w Wrapper) offerAllBack(files []clients.File, unwrapped map[entryKey]string, again string, t *tally) {
	offered := map[string]bool{}
	for _, f := range files {
		config, err := clients.Open(f)
		if err != nil {
			continue // unwrapAll has reported it
		}
		for _, e := range config.Entries() {
			if len(e.Command) == 0 || profileOf(e) != "" || reachesURL(e) {
				continue
			}
			name, justNow := unwrapped[entryKey{f.Path, e.Project, e.Name}]
			server := w.bareServer(config.File, e)
			if justNow {
				w.compareCommands(name, config.File, e, server)
			} else {
				name = w.formerProfile(f, e)
			}
			if name == "" || offered[name] {
				continue
			}
			offered[name] = true
			if err := w.offerBack(name, catalog.Carries(server), again); err != nil {
				t.fail(fmt.Sprintf("some data of %q stays in its private home", name), err)
			}
		}
	}
}

// formerProfile returns the profile that an entry was last wrapped with, or "".
func (w Wrapper) formerProfile(f clients.File, e clients.Entry) (former string) {
	var last time.Time
	for _, name := range w.recorded() {
		list, _ := w.bindings(name) // without a record, it is not known to be
		if !slices.ContainsFunc(list, func(b binding) bool { return b.is(f, e) || b.overrides(f, e) }) {
			continue
		}
		if info, err := os.Stat(w.Dirs.Wraps(name)); err == nil && info.ModTime().After(last) {
			former = name
			last = info.ModTime()
		}
	}
	return former
}

// bareServer describes an unwrapped entry to the catalog, without asking the user for any value.
func (w Wrapper) bareServer(f clients.File, e clients.Entry) catalog.Server {
	server := catalog.Server{Home: w.Dirs.Home, Program: e.Command[0], Args: e.Command[1:], Env: map[string]string{}, Git: w.git}
	if request, _ := install.Parse(e.Command); request != nil {
		server.Ecosystem = request.Ecosystem
		server.Package = request.Name
		server.Args = e.Command[request.Skip:]
	}
	for name, value := range e.Env {
		server.Env[name] = w.valueOf(f.Client, e, value)
	}
	return server
}

// compareCommands tells the user if the entry has got back another command than its profile ran.
func (w Wrapper) compareCommands(name string, f clients.File, e clients.Entry, server catalog.Server) {
	profile, err := profiles.Load(w.Dirs.Profiles(), name)
	if err != nil {
		return
	}
	proposed := slices.Concat(e.Command, catalog.Propose(server).Args)
	if slices.EqualFunc(proposed, profile.Command, w.sameWord) || slices.EqualFunc(e.Command, profile.Command, w.sameWord) {
		return
	}
	w.Screen.Say(term.Yellow, fmt.Sprintf(
		"%s has the command that it had before it was wrapped. Its profile was edited since, and ran: %s",
		w.title(f, e), term.Command(profile.Command...)))
	w.Screen.Say(term.Plain, "To keep that change, make it in the entry too.")
}

// sameWord reports whether wrap could have written a profile's word for an entry's.
func (w Wrapper) sameWord(entry, profile string) bool {
	if strings.Contains(profile, "${") || strings.ContainsAny(entry, "${") {
		return true // only the client knows the value
	}
	entry, profile = w.Dirs.Expand(entry), w.Dirs.Expand(profile)
	if entry == profile {
		return true
	}
	// A relative path is written out in the profile.
	end := filepath.Clean("/" + entry)
	return !filepath.IsAbs(entry) && filepath.IsAbs(profile) && strings.HasSuffix(profile+"/", strings.TrimSuffix(end, "/")+"/")
}

func (w Wrapper) unwrap(config *clients.Config, e clients.Entry, name string) error {
	list, err := w.bindings(name)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list, func(b binding) bool { return b.is(config.File, e) })
	if i < 0 { // the file was moved, or the entry renamed
		i = slices.IndexFunc(list, func(b binding) bool {
			return b.Undo != nil && w.named(b.File).Client.ID == config.File.Client.ID
		})
	}
	if i >= 0 && list[i].Undo != nil {
		return config.Unwrap(e, *list[i].Undo)
	}
	// It never had another command, so it gets the profile's.
	profile, err := profiles.Load(w.Dirs.Profiles(), name)
	if err != nil {
		return err
	}
	if profile.IsRemote() {
		return hint.Errorf("it was added through corral, and has no earlier form").
			Hint("run `corral remove %s`, and add %s in the client", name, profile.Origin())
	}
	for i, word := range profile.Command {
		profile.Command[i] = w.Dirs.Expand(word)
	}
	command, err := profiles.Expand(profile.Command, func(variable string) (string, bool) {
		value, set := e.Env[variable]
		return value, set
	})
	if err != nil {
		return err
	}
	_, err = config.Wrap(e, clients.Change{Command: command, Env: profile.Env.Fixed(w.Dirs.Home)})
	return err
}
