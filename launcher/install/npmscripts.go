package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"corral/launcher/install/toolchain"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// A scripted package is one that has code to run at install.
type scripted struct {
	npmEntry
	place string
	name  string // the registry's, not an alias
	byURL bool   // something asked for it by a URL
}

type scriptedList []scripted

func (l scriptedList) names() (names []string) {
	for _, s := range l {
		names = append(names, s.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// A scriptChoice divides the scripted packages by the user's settings.
type scriptChoice struct{ allowed, withheld scriptedList }

// chooseScripts decides as the user's tool would, and says which scripts it withholds.
func (n *npmJob) chooseScripts(lock npmLock) (scriptChoice, error) {
	var choice scriptChoice
	byURL := lock.askedByURL()
	for _, place := range slices.Sorted(maps.Keys(lock.Packages)) {
		entry := lock.Packages[place]
		folder := strings.LastIndex(place, npmModules)
		if folder < 0 || !n.hasScripts(place, entry) {
			continue
		}
		s := scripted{npmEntry: entry, place: place, name: cmp.Or(entry.Name, place[folder+len(npmModules):])}
		s.byURL = byURL[place]
		if !n.bill.allowsCode(s.name) {
			n.Progress(fmt.Sprintf("not running the install scripts of %s: the export does not list them", term.Distrust(s.name)))
		} else if n.allowsScripts(s) {
			choice.allowed = append(choice.allowed, s)
		} else {
			choice.withheld = append(choice.withheld, s)
		}
	}
	if len(choice.withheld) == 0 || n.peek {
		return choice, nil
	}
	names := term.Distrust(strings.Join(choice.withheld.names(), ", "))
	if n.rc["ignore-scripts"] == "true" {
		n.Progress(fmt.Sprintf("not running the install scripts of %s: ignore-scripts is set", names))
		return choice, nil
	}
	flags := map[string]string{
		npmTool:  "--allow-scripts=NAME",
		pnpmTool: "--allow-build=NAME",
		bunTool:  "--trust (for the package itself)",
	}
	remedy := "to run them, put " + flags[n.request.tool()] + " before the package"
	if n.rc["strict-allow-scripts"] == "true" {
		return choice, hint.Errorf("strict-allow-scripts is set, and the install scripts of %s are not allowed", names).Hint("%s", remedy)
	}
	n.Progress(fmt.Sprintf("not running the install scripts of %s, as %s would not; %s", names, n.request.tool(), remedy))
	return choice, nil
}

// hasScripts goes by a package's own files if they were fetched, since a registry's listing may differ from them.
func (n *npmJob) hasScripts(place string, entry npmEntry) bool {
	if n.peek {
		systems := string(entry.OS)
		forOthersOnly := systems != "" && !strings.Contains(systems, `"linux"`) && !strings.Contains(systems, "!")
		return entry.HasScript && !forOthersOnly
	}
	data, err := readIn(n.files, path.Join(place, npmManifest))
	if errors.Is(err, fs.ErrNotExist) { // it is for another system
		return false
	}
	var manifest struct {
		Scripts map[string]json.RawMessage `json:"scripts"`
	}
	if json.Unmarshal(data, &manifest) != nil {
		return true
	}
	events := []string{"preinstall", "install", "postinstall"}
	if entry.fromGit() {
		events = append(events, "prepare", "prepack", "build")
	}
	_, err = os.Lstat(filepath.Join(n.files, place, "binding.gyp"))
	return err == nil || slices.ContainsFunc(events, func(event string) bool { return manifest.Scripts[event] != nil })
}

// npmGatesScripts reports whether this npm runs only the scripts that allow-scripts lists.
func (n *npmJob) npmGatesScripts() bool {
	major, _, _ := strings.Cut(n.defaults["npm-version"], ".")
	number, _ := strconv.Atoi(major)
	return number >= 12
}

func (n *npmJob) allowsScripts(s scripted) bool {
	switch {
	case n.rc["ignore-scripts"] == "true":
		return false
	case n.rc["dangerously-allow-all-scripts"] == "true":
		return true
	case n.request.tool() == npmTool && !n.npmGatesScripts() && n.rc["strict-allow-scripts"] != "true":
		return true
	}
	return slices.ContainsFunc(n.rc.list("allow-scripts"), s.isNamedBy)
}

// isNamedBy reads an item of allow-scripts. A name counts only for a registry's package, as any other can claim any name.
func (s scripted) isNamedBy(item string) bool {
	if s.InBundle {
		return false
	}
	if match(remote+`|.*@`+remote+`|`+gitHosted, item) != nil {
		return hostAndPath(item) == hostAndPath(s.Resolved)
	}
	isOwnFile := s.Resolved == "" || strings.Contains(s.Resolved, "/"+s.name+"/") // with no URL, npm goes by the name
	fromRegistry := !s.fromGit() && !s.byURL && isOwnFile
	named := item == s.name || item == s.name+"@*" || namesRelease(item, s.name, s.Version)
	return fromRegistry && named
}

// hostAndPath reads a URL, or a short form such as github:owner/name.
func hostAndPath(source string) string {
	source, _, _ = strings.Cut(strings.ToLower(source), "#")
	source = strings.TrimSuffix(source, ".git")
	if m := match(`.*?://(?:git@)?(.*)`, source); m != nil {
		return m[1]
	}
	hosts := map[string]string{"": "github.com/", "github": "github.com/", "gitlab": "gitlab.com/", "bitbucket": "bitbucket.org/"}
	if m := match(`(?:(\w+):)?(.*)`, source); m != nil {
		return hosts[m[1]] + m[2]
	}
	return source
}

const runningScripts = "running install scripts"

// runScripts runs the packages' own code, and so is not signed in.
func (n *npmJob) runScripts(choice scriptChoice) error {
	if len(choice.allowed) == 0 {
		return nil
	}
	n.offerNodeHeaders()
	if slices.ContainsFunc(choice.allowed, scripted.fromGit) {
		return n.buildFromGit(choice)
	}
	var required []string
	for _, s := range choice.allowed {
		// Optional ones go first, since a script may look for what they build.
		if !s.IsOptional {
			required = append(required, "./"+s.place)
		} else if err := n.buildOptional(s); err != nil {
			return err
		}
	}
	if len(required) == 0 {
		return nil
	}
	_, err := n.run(step{doing: runningScripts, args: n.withScripts("rebuild", required...)})
	return err
}

// idleShell is a shell that does nothing. npm 10 runs the prepare script of a package from git despite --ignore-scripts.
const idleShell = workName + "/idle-shell"

func (n *npmJob) keepIdleShell() error {
	return os.WriteFile(filepath.Join(n.pkg.Dir, idleShell), []byte("#!/bin/sh\n"), 0o700)
}

// ownGit beats a repository's .npmrc. It is a variable, since npm does not hand on a flag that has its default value.
const ownGit = "npm_config_git=git"

// withoutScripts returns a command that runs no package's code. To prepare a package from git, npm starts
// another npm in the clone, which reads the .npmrc there. So each setting that names code has a value here.
func (n *npmJob) withoutScripts(command string) []string {
	return []string{
		n.npm, command, "--ignore-scripts",
		"--script-shell=" + filepath.Join(n.pkg.Dir, idleShell),
		"--node-options=--no-deprecation", // an empty value would count as none
	}
}

// withScripts returns a command that leaves the choice of scripts to corral.
func (n *npmJob) withScripts(command string, words ...string) []string {
	args := []string{n.npm, command}
	if _, known := n.defaults["dangerously-allow-all-scripts"]; known {
		args = append(args, "--dangerously-allow-all-scripts")
	}
	return append(args, words...)
}

// buildOptional removes a package whose script fails, as `npm install` does and `npm rebuild` does not.
func (n *npmJob) buildOptional(s scripted) error {
	_, err := n.run(step{args: n.withScripts("rebuild", "./"+s.place)})
	var failure *stepFailure
	if !errors.As(err, &failure) {
		return err
	}
	n.Progress(fmt.Sprintf("leaving out the optional dependency %s, whose install script failed", term.Distrust(s.name)))
	root, err := os.OpenRoot(n.files) // the script may have made links
	if err != nil {
		return err
	}
	defer root.Close()
	return root.RemoveAll(s.place)
}

// buildFromGit installs again, since such a package is built only as it is unpacked. The rest are in the cache by now.
func (n *npmJob) buildFromGit(choice scriptChoice) error {
	args := n.withScripts("ci", "--prefer-offline")
	if len(choice.withheld) > 0 {
		if !n.npmGatesScripts() {
			return hint.Errorf("this npm cannot build a package from git without running the install scripts of %s",
				term.Distrust(strings.Join(choice.withheld.names(), ", "))).Hint("allow those too, or install npm 12")
		}
		args = []string{n.npm, "ci", "--prefer-offline"}
	}
	// The cutoff is for the tools that the build installs.
	if n.age.bindsExact {
		args = append(args, n.age.flags()...)
	}
	_, err := n.run(step{doing: runningScripts, args: args})
	return err
}

// offerNodeHeaders spares node-gyp their download, if they were installed with Node.
func (j *job) offerNodeHeaders() {
	node, err := filepath.EvalSymlinks(j.pkg.Runtime.Program)
	if err != nil {
		return
	}
	prefix := filepath.Dir(filepath.Dir(node))
	headers := filepath.Join(prefix, "include", "node")
	if _, err := os.Stat(filepath.Join(headers, "node.h")); err == nil {
		j.needs = append(j.needs, toolchain.Need{Path: headers, Why: "Node's headers"})
		j.env = append(j.env, "npm_config_nodedir="+prefix)
	}
}
