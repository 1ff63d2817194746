package wrap

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"corral/launcher/clients"
	"corral/launcher/credential"
	"corral/launcher/install"
	"corral/launcher/review"
	"corral/profiles"
	"corral/profiles/catalog"
	"corral/sandbox"
	"corral/sandbox/hint"
	"corral/sandbox/ondisk"
)

const (
	workspaceVariable = "CORRAL_WORKSPACE"
	movedPrefix       = "CORRAL_ARG_" // with a word's index, the variable that holds it
)

// A draft is the profile that an entry would get, and the change to the entry.
type draft struct {
	catalog.Proposal
	change  clients.Change    // without its command, which needs the profile's name
	values  map[string]string // what the client would pass, for the trial start only
	taken   map[string]string // the variables that it takes from the user's environment or its envFile
	envFile string            // as state.Dirs.AddEnvFile wants it, or ""
	foreign bool              // its config is not the user's own
	ranBare bool              // it is an entry of the user's own for every project, so its client starts it unconfined today

	known   map[string]string // the variables of values that are the same at every launch
	project string            // of its config, or ""
	began   time.Time         // what its private home got since then is from a trial start
	lacks   []lack            // see needsOf

	reservation string   // see reservationOf
	ignored     []string // the patterns of the tools that a bridge hides

	vetted *review.Vetted // nil unless the profile is that server's
}

// newDraft proposes a profile for an entry. No secret and no client variable goes into it.
func (w Wrapper) newDraft(client clients.Client, e clients.Entry) (*draft, error) {
	if reachesURL(e) {
		return w.newRemoteDraft(client, e, profiles.Profile{})
	}
	d := &draft{
		values: map[string]string{},
		taken:  map[string]string{},
		change: clients.Change{Move: map[int]string{}, Leave: map[int]string{}, Env: w.Dirs.Variables()},
	}
	r := &reader{Wrapper: w, client: client, project: e.Project, base: e.Project, asked: map[string]string{}, taken: d.taken}
	hasCwd := r.readCwd(e)
	server := catalog.Server{Home: r.Dirs.Home, Cwd: r.base, Env: map[string]string{}, Git: w.git}
	if err := r.readEnv(e, d.values, server.Env); err != nil {
		return nil, err
	}
	r.keepEmpty(e, d.values, server.Env)
	forgetDummies(server.Env)
	d.known = server.Env
	d.project = e.Project
	d.began = time.Now()
	located, notes := r.locateCode(e.Command)
	e.Command = located
	server.Cwd = r.base
	request, err := install.Parse(e.Command)
	if err != nil {
		return nil, err
	}
	own := 1 // the first of the server's own arguments
	if request != nil {
		own = request.Skip
		server.Ecosystem = request.Ecosystem
		server.Package = request.Name
		if err := cmp.Or(checkRegistryVariables(d.values), checkNPMProject(r.Host(nil), r.base, e.Command, request)); err != nil {
			return nil, err
		}
	} else {
		e.Command = onOwnPath(e.Command, d.values["PATH"])
	}
	delete(d.values, "PATH")
	command, args, err := r.readCommand(e.Command, own, d)
	if err != nil {
		return nil, err
	}
	server.Args = args
	server.Program = r.Dirs.Expand(command[0])
	d.Proposal = catalog.Propose(server)
	if d.Obstacle != nil {
		return nil, d.Obstacle
	}
	d.Profile.Command = append(command, d.Args...)
	d.Notes = append(d.Notes, notes...)
	r.startInProject(d)
	if err := r.checkDependencySource(d); err != nil {
		return nil, err
	}
	r.addPlaces(d, hasCwd)
	if e.EnvFile != "" {
		d.envFile = w.envFileOf(client, e)
		d.change.Env = withPins(w.Dirs, d.change.Env)
	}
	d.Profile, err = profiles.Parse(e.Name, []byte(d.Profile.Canonical()))
	return d, err
}

// onOwnPath names the program that the entry's PATH chooses. That PATH must not choose the tools that corral runs.
func onOwnPath(command []string, path string) []string {
	if strings.Contains(command[0], "/") {
		return command
	}
	for _, dir := range filepath.SplitList(path) {
		if found, err := exec.LookPath(filepath.Join(dir, command[0])); err == nil && filepath.IsAbs(found) {
			return append([]string{found}, command[1:]...)
		}
	}
	return command
}

// readCommand returns the profile's command, and the server's own arguments as far as they
// are known. A word that varies or holds a credential moves into a variable, unless it is code.
func (r *reader) readCommand(words []string, own int, d *draft) (command, args []string, err error) {
	code := codeWords(words)
	for i, word := range words {
		value, varies := r.read(word)
		isServersOwn := i >= own
		isPathOfProgram := i == 0 && strings.Contains(word, "/")
		if isServersOwn || isPathOfProgram {
			value = r.absolute(value)
		}
		if isServersOwn {
			args = append(args, r.known(word, value))
		}
		isFile := ondisk.Exists(value)
		// Before the server's own arguments, only a registry's URL can hold a login.
		mayHoldLogin := isServersOwn || strings.Contains(value, "://")
		sensitive := i > 0 && !isFile && mayHoldLogin && holdsCredential(words[i-1], value, code[i])
		if code[i] && r.known(word, value) != "" {
			// The file, or the project, that it names today is what gets approved.
			varies = varies && !isFile && !onlyPlaces(r.client, word)
		}
		isVaryingArgument := varies && isServersOwn && !code[i]
		isProjectPath := isVaryingArgument && r.namesClaudeProject(word) && !holdsCredential(words[i-1], word, false)
		switch {
		case isProjectPath:
			command = append(command, r.inClaudeProject(word, value, d))
		case !varies && !sensitive:
			command = append(command, r.Dirs.Abbreviate(strings.ReplaceAll(value, "${", "$${")))
		case code[i] && !sensitive && onlyPlaces(r.client, word):
			return nil, nil, hint.Errorf("its code is %q, which names no file of a project here", word).
				Hint("run `corral wrap` in the project that has it")
		case !isServersOwn:
			return nil, nil, hint.Errorf("the program or package that it runs is named with a variable or a credential").
				Hint("write the name out, and keep registry logins in the package manager's config")
		case code[i]:
			return nil, nil, hint.Errorf("word %d of its command is a script that holds a credential or a client's variable, "+
				"so an approval could not show what runs", i+1).
				Hint("put the script in a file, name it by its path, and set its values in the entry's env")
		default:
			// The name stays, or env could be given a program in the variable.
			left := assignedByEnv(words[:i], word)
			d.change.Leave[i] = left
			name, err := r.move(i, word, strings.TrimPrefix(value, left), d)
			if err != nil {
				return nil, nil, err
			}
			command = append(command, left+"${"+name+"}")
		}
	}
	return command, args, nil
}

func holdsCredential(previous, word string, isCode bool) bool {
	if isCode {
		return scriptHoldsCredential(previous, word)
	}
	return credential.InWord(previous, word)
}

// move gives a word of the command to a variable of the entry.
func (r *reader) move(i int, word, value string, d *draft) (name string, err error) {
	if r.client.EmptiesUnset() && strings.Contains(word, `\$`) {
		return "", hint.Errorf(`word %d of its command holds \$, which %s would change in a variable`, i+1, r.client.Name).
			Hint("put the value in a variable of your own, and name that in the argument")
	}
	for _, v := range variablesIn(r.client, word) {
		if isText(word, v, r.Lookup) {
			d.change.Literals = append(d.change.Literals, v.Text)
		}
	}
	name = fmt.Sprint(movedPrefix, i)
	d.change.Move[i] = name
	d.values[name] = value
	return name, nil
}

// addPlaces grants the client's project and the entry's own directory, where it uses them.
func (r *reader) addPlaces(d *draft, hasCwd bool) {
	files := &d.Profile.Files
	if r.needWorkspace {
		files.Workspace = profiles.Workspace{Under: []string{"~"}, Write: d.PathAccess == "write"}
		d.Notes = append(d.Notes, "It gets the client's project only if that lies in your home: see files.workspace.")
		if r.workspace != "" && !r.namesClaudeProject(r.workspace) { // Claude Code starts a server in its project
			d.change.Env[workspaceVariable] = r.workspace
		}
	}
	if variable := projectFileVariable(d); variable != "" {
		d.Notes = append(d.Notes, variable+" names a file in the project, which it sees only if you give it the project.")
	}
	covers := func(path string) bool { return sandbox.Within(r.base, r.Dirs.Expand(path)) }
	granted := slices.ContainsFunc(slices.Concat(files.Read, files.Write), covers)
	holdsHome := sandbox.Within(r.Dirs.Home, r.base)
	if hasCwd && !d.Known && !holdsHome && !granted {
		files.Read = append(files.Read, r.Dirs.Abbreviate(r.base))
	}
}
