package wrap

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"corral/launcher/install"
	"corral/launcher/term"
	"corral/profiles"
	"corral/profiles/catalog"
	"corral/sandbox"
)

// stateFolders are where programs keep their state, beneath the home. The first hides its entries with a dot.
var stateFolders = [...]string{".", ".config", ".local/share", ".local/state"}

// offerData brings what a server had saved into its private home, before its first start there.
// Shown says that the approval has named the files that the proposal carries.
func (a Adopter) offerData(name string, proposal catalog.Proposal, shown bool) error {
	if proposal.Obstacle != nil {
		return proposal.Obstacle
	}
	home := a.Dirs.PrivateHome(name)
	for _, seed := range proposal.Seeds {
		if err := plant(home, seed); err != nil {
			return fmt.Errorf("cannot write the server's settings: %w", err)
		}
	}
	var o offer
	border := a.border()
	for _, carry := range proposal.Carry {
		if err := a.offerCarry(&o, border, carry, home, shown); err != nil {
			return err
		}
	}
	for _, top := range a.stateOf(proposal.Profile) {
		a.offerState(&o, border, top, home)
	}
	return a.present(o, "It has data from before, which it cannot see from the sandbox:", "Give it a copy?",
		"To be asked again, unwrap it and wrap it again.")
}

// plant replaces a file of settings, or a link that the server has put in its place.
func plant(home string, seed catalog.Seed) error {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	partial := ".corral-" + rand.Text()
	if err := root.WriteFile(partial, []byte(seed.Text), 0o600); err != nil {
		return errors.Join(err, root.Remove(partial))
	}
	return root.Rename(partial, seed.To)
}

// newest returns the match of a pattern that was written last, or "".
func newest(pattern string) (path string) {
	var last time.Time
	matches, _ := filepath.Glob(pattern) // the catalog's patterns are well formed
	for _, match := range matches {
		info, err := os.Stat(match)
		if err == nil && info.Mode().IsRegular() && !isKept(match) && info.ModTime().After(last) {
			path, last = match, info.ModTime()
		}
	}
	return path
}

// showCarries names the files that a yes to the profile hands to the server.
func (a Adopter) showCarries(carries []catalog.Carry) {
	for _, carry := range carries {
		if source := newest(carry.Glob); source != "" {
			a.Screen.Item(term.Yellow, "note: ", "It would get a copy of "+a.Dirs.Abbreviate(realPath(source))+".")
		}
	}
}

// offerCarry makes a first copy that was approved with the profile. It asks about
// any other, and about a file from a special place other than npx's packages.
func (a Adopter) offerCarry(o *offer, border border, carry catalog.Carry, home string, shown bool) error {
	source := newest(carry.Glob)
	if source == "" {
		return nil
	}
	from, why := border.pass(source, true)
	if why != "" {
		a.leave(o, source, why)
		return nil
	}
	t := transfer{from: from, to: dataFile{root: home, name: carry.To}}
	_, special := border.pass(source, false)
	if special != "" && !sandbox.Within(from.path(), realPath(filepath.Join(a.Dirs.Home, ".npm/_npx"))) {
		t.warning = special
	}
	if !shown || t.warning != "" || !t.to.saved().IsZero() {
		a.propose(o, t)
		return nil
	}
	a.Screen.Say(term.Plain, fmt.Sprintf("Copying its data from %s to %s.", a.Dirs.Abbreviate(source), a.Dirs.Abbreviate(t.to.path())))
	return a.copyAll([]transfer{t})
}

// offerState offers the files of one hidden folder, or one hidden file, at the same place in the private home.
func (a Adopter) offerState(o *offer, border border, top, home string) {
	real, why := border.pass(filepath.Join(a.Dirs.Home, top), false)
	if why != "" {
		return // it is another program's
	}
	files, _, _ := filesIn(real.path()) // the bare server cannot read the rest either
	for _, file := range files {
		if isJournal(filepath.Join(real.path(), file)) || isKept(file) {
			continue
		}
		name := filepath.Join(top, file)
		path := filepath.Join(a.Dirs.Home, name)
		if from, why := border.pass(path, false); why != "" {
			a.leave(o, path, why)
		} else {
			a.propose(o, transfer{from: from, to: dataFile{root: home, name: name}})
		}
	}
}

// stateOf returns the hidden files and folders, relative to the home, that bear the server's name and are not granted.
func (a Adopter) stateOf(profile profiles.Profile) (tops []string) {
	names := a.namesOf(profile.Command)
	grants := slices.Concat(profile.Files.Read, profile.Files.Write, profile.Files.Deny)
	for _, folder := range stateFolders {
		entries, _ := os.ReadDir(filepath.Join(a.Dirs.Home, folder)) // no folder, no state
		for _, entry := range entries {
			stem, hidden := strings.CutPrefix(entry.Name(), ".")
			if folder == "." && !hidden {
				continue
			}
			if entry.Type().IsRegular() {
				stem = strings.TrimSuffix(stem, filepath.Ext(stem))
			}
			if !slices.Contains(names, plainName(stem)) {
				continue
			}
			top := filepath.Join(folder, entry.Name())
			covers := func(grant string) bool {
				return grant != "~" && sandbox.Within(filepath.Join(a.Dirs.Home, top), a.Dirs.Expand(grant))
			}
			if !slices.ContainsFunc(grants, covers) {
				tops = append(tops, top)
			}
		}
	}
	return tops
}

// namesOf returns the plain names of a command's package, program or script.
func (a Adopter) namesOf(command []string) (names []string) {
	if len(command) == 0 {
		return nil
	}
	program := a.Dirs.Expand(command[0])
	candidates, installed := []string{filepath.Base(program)}, program
	if request, _ := install.Parse(command); request != nil {
		candidates, installed = []string{request.Name}, ""
		// Anyone can publish @mine/signal.
		if short := filepath.Base(request.Name); strings.Contains(short, "mcp") {
			candidates = append(candidates, short)
		}
	} else if catalog.IsInterpreter(program) {
		candidates = scriptNames(command[1:])
	}
	for _, candidate := range candidates {
		name := plainName(strings.TrimSuffix(candidate, filepath.Ext(candidate)))
		// The state of `signal` is that program's, whatever else takes its name.
		other, err := exec.LookPath(name)
		isAnothers := err == nil && other != installed && name != installed
		if name != "" && !isAnothers && !catalog.IsInterpreter(name) {
			names = append(names, name)
		}
	}
	return names
}

// scriptNames returns the name of the script or module that an interpreter runs, and of a folder above it that says "mcp".
func scriptNames(args []string) []string {
	i := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && arg != "run" })
	if i < 0 {
		return nil
	}
	names := []string{filepath.Base(args[i])}
	for folder := range strings.SplitSeq(filepath.Dir(args[i]), "/") {
		if strings.Contains(folder, "mcp") {
			names = append(names, folder)
		}
	}
	return names
}

// plainName makes mcp-server-todo and todo_mcp one name. It stays apart from "todo", which may be another program.
// It is "" for a name that every server could have.
func plainName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-_@/", r) })
	common := []string{"mcp", "server", "index", "main", "app", "cli", "config", "cache", "local"}
	telling := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(common, word) })
	switch {
	case len(telling) == 0:
		return ""
	case slices.Contains(words, "mcp"):
		return strings.Join(telling, "-") + "-mcp"
	}
	return strings.Join(words, "-")
}
