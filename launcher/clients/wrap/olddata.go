package wrap

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/install"
	"corral/profiles"
	"corral/profiles/catalog"
	"corral/sandbox"
)

// A server that ran unconfined may have kept data in the user's home. Nothing says where,
// so it is found by the server's name.

// stateFolders are where programs keep their state, beneath the home. The first hides its entries with a dot.
var stateFolders = [...]string{".", ".config", ".local/share", ".local/state"}

// stateOf returns the hidden files and folders, relative to the home, that bear the server's name and are not granted.
func (w Wrapper) stateOf(profile profiles.Profile) (tops []string) {
	names := w.namesOf(profile.Command)
	grants := slices.Concat(profile.Files.Read, profile.Files.Write, profile.Files.Deny)
	for _, folder := range stateFolders {
		entries, _ := os.ReadDir(filepath.Join(w.Dirs.Home, folder)) // no folder, no state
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
				return grant != "~" && sandbox.Within(filepath.Join(w.Dirs.Home, top), w.Dirs.Expand(grant))
			}
			if !slices.ContainsFunc(grants, covers) {
				tops = append(tops, top)
			}
		}
	}
	return tops
}

// namesOf returns the plain names of a command's package, program or script.
func (w Wrapper) namesOf(command []string) (names []string) {
	if len(command) == 0 {
		return nil
	}
	candidates, installed := w.candidateNames(command)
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

// candidateNames returns what a server may call itself, and its program, unless that comes from a package.
func (w Wrapper) candidateNames(command []string) (names []string, installed string) {
	if request, _ := install.Parse(command); request != nil {
		names = []string{request.Name}
		// Anyone can publish @mine/signal.
		if short := filepath.Base(request.Name); strings.Contains(short, "mcp") {
			names = append(names, short)
		}
		return names, ""
	}
	program := w.Dirs.Expand(command[0])
	if catalog.IsInterpreter(program) {
		return scriptNames(command[1:]), program
	}
	return []string{filepath.Base(program)}, program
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
