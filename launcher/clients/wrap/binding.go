package wrap

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// An approval holds for the user's own configs, and for each foreign entry that
// the user has bound to it, on the terms that were shown.

func (a Adopter) named(path string) clients.File {
	return clients.Named(path, a.Dirs.Home, filepath.Dir(a.Dirs.Config))
}

// foreign reports whether a config may be someone else's work: a project's, or a file that is no client's.
func (a Adopter) foreign(f clients.File) bool {
	return f.Project != "" || a.named(f.Path).Client.ID == ""
}

// checkBound refuses a foreign entry that the user has not let run the profile as it does.
func (a Adopter) checkBound(f clients.File, e clients.Entry, name string) error {
	if !a.foreign(f) {
		return nil
	}
	fix := term.Command("corral", "wrap", f.Path)
	if f.Project != "" {
		fix = term.Command("cd", f.Project) + " && " + term.Command("corral", "approve", name)
	}
	w, onRecord := a.wrappingOf(name, f, e)
	if !onRecord {
		return hint.Errorf("profile %q is not approved for this project", name).Hint("in a terminal: %s", fix)
	}
	for _, t := range a.termsOf(f, e) {
		if !w.covers(t) {
			return hint.Errorf("the entry has changed since it was approved for this project (%s)", t.text).Hint("in a terminal: %s", fix)
		}
	}
	return nil
}

// introduce shows the terms of an entry that is about to be wrapped. The question
// about a new profile covers them; one that was approved elsewhere needs its own.
func (a Adopter) introduce(f clients.File, e clients.Entry, name string) error {
	if resolved, err := plan.Recorded(a.Dirs, name); err == nil && a.checkBound(f, e, name) != nil {
		return a.askToBind(f, e, resolved)
	}
	a.showTerms(f, e)
	return nil
}

func (a Adopter) askToBind(f clients.File, e clients.Entry, resolved *plan.Plan) error {
	a.Screen.Say(term.Bold, fmt.Sprintf("%s would run your profile %q, which is not approved for this project as the entry stands.",
		a.title(f, e), resolved.Name))
	a.Screen.Gap()
	resolved.Show(a.Screen, a.Dirs)
	a.showTerms(f, e)
	return a.Confirm("Let this project use it?")
}

// bind asks whether a foreign entry that already runs corral may use the profile, and records a yes.
func (a Adopter) bind(f clients.File, e clients.Entry, name string) error {
	resolved, err := plan.Current(a.Dirs, name)
	if err != nil {
		return err
	}
	if err := a.askToBind(f, e, resolved); err != nil {
		return err
	}
	if err := a.guardEnvFile(a.envFileOf(f.Client, e)); err != nil {
		return err
	}
	w, _ := a.wrappingOf(name, f, e)
	w.Agreed = agree(a.termsOf(f, e))
	return a.remember(name, f, e, w)
}

// ApproveHere asks about each entry of the current project that would run the profile and may not yet.
func (a Adopter) ApproveHere(name string) error {
	for _, f := range clients.Above(a.Dirs.Home, filepath.Dir(a.Dirs.Config), a.Place.Dir) {
		for _, e := range entriesRunning(f, name) {
			if a.checkBound(f, e, name) == nil {
				continue
			}
			a.Screen.Gap()
			if err := a.checkFolders(f, e); err != nil {
				a.Screen.Problem(a.title(f, e)+" is not approved", err)
				continue
			}
			if err := a.bind(f, e, name); err != nil {
				return err
			}
			a.Screen.Say(term.Green, a.title(f, e)+" may run it.")
		}
	}
	return nil
}

// CheckLaunch refuses to run a profile where a project has an entry for it that is not
// approved. No client says which entry it is starting, so any such entry counts.
// So does a disabled one, since not every client knows that key.
func (a Adopter) CheckLaunch(name string) error {
	parent := fmt.Sprint("/proc/", os.Getppid())
	parentDir, _ := os.Readlink(parent + "/cwd") // another user's process has no project of ours
	dirs := []string{a.Place.Dir, a.Lookup.Get("CLAUDE_PROJECT_DIR"), parentDir}
	for _, f := range clients.Above(a.Dirs.Home, filepath.Dir(a.Dirs.Config), dirs...) {
		config, err := clients.Open(f)
		if err != nil {
			if mentions(f.Path, name) { // a client may read what corral cannot
				return fmt.Errorf("cannot tell whether this project may run %q: %w", name, err)
			}
			continue
		}
		for _, e := range config.Entries() {
			if a.mayRunByVariable(f.Client, e, name) {
				return hint.Errorf("%s: a variable in its command decides which profile it runs", a.title(f, e)).
					Hint("write the command out, as `corral run NAME`")
			}
			if profileOf(e) != name {
				continue
			}
			err := a.checkBound(f, e, name)
			if a.recordsLieIn(f.Project, parent) {
				err = hint.Errorf("it would take its profile and approval from the project itself").
					Hint("take HOME and the XDG variables out of the entry")
			}
			if err != nil {
				return fmt.Errorf("%s: %w", a.title(f, e), err)
			}
		}
	}
	return nil
}

// mayRunByVariable reports whether an entry could run the profile once the client has expanded its words.
// The client's environment is not known here, so a variable in an argument may stand for anything.
func (a Adopter) mayRunByVariable(client clients.Client, e clients.Entry, name string) bool {
	hasVariable := func(word string) bool { return len(variablesIn(client, word)) > 0 }
	if profileOf(e) != "" || len(e.Command) < 2 {
		return false
	}
	args := e.Command[1:]
	if slices.ContainsFunc(args, hasVariable) {
		mayBeRun := args[0] == "run" || args[0] == "--" || hasVariable(args[0])
		if !mayBeRun {
			return false
		}
		args = []string{"run", name}
	}
	byDefault := client.Expand(e.Command[0], func(v clients.Variable) string { return v.Default })
	return slices.ContainsFunc([]string{byDefault, a.valueOf(client, e, e.Command[0])}, func(program string) bool {
		return profileOf(clients.Entry{Command: append([]string{program}, args...)}) == name
	})
}

// recordsLieIn reports whether a project holds the folders in use, other than by holding
// the whole home. The entry may have set HOME, so the parent process is asked for that.
func (a Adopter) recordsLieIn(project, parent string) bool {
	project = realPath(project)
	if !sandbox.Within(realPath(a.Dirs.State), project) {
		return false
	}
	home := a.Dirs.Home
	environment, _ := os.ReadFile(parent + "/environ") // then ours has to do
	for variable := range strings.SplitSeq(string(environment), "\x00") {
		if value, ok := strings.CutPrefix(variable, "HOME="); ok {
			home = value
		}
	}
	return !sandbox.Within(realPath(home), project)
}

// mentions reports whether a file that is no valid config has the words of an entry for the profile.
func mentions(path, name string) bool {
	const longest = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return false
	}
	text, _ := os.ReadFile(path) // nor could a client read it
	return strings.Contains(string(text), "corral") && strings.Contains(string(text), name)
}

func entriesRunning(f clients.File, name string) []clients.Entry {
	config, err := clients.Open(f)
	if err != nil {
		return nil // list reports it
	}
	return slices.DeleteFunc(config.Entries(), func(e clients.Entry) bool { return profileOf(e) != name })
}

// notTheUsers says why an entry that runs corral is not for unwrap or remove to change, or returns "".
func (a Adopter) notTheUsers(f clients.File, e clients.Entry) string {
	name := profileOf(e)
	if name == "" {
		return ""
	}
	w, onRecord := a.wrappingOf(name, f, e)
	switch {
	case !w.Found:
		return ""
	case a.foldersOf(f, e) != a.Dirs:
		return "it sets " + a.redirecting(f, e) + ", and so runs a profile from other folders"
	case f.Project == "":
		return ""
	case !onRecord:
		return fmt.Sprintf("your profile %q is not approved for this project", name)
	case a.tracked(f):
		return "git tracks the file, and corral did not write the entry"
	}
	return ""
}
