// Package wrap brings the servers in clients' configs under corral, and out
// again. It joins the config editors, the catalog and the review, and leaves
// every launch to the launcher.
package wrap

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/credential"
	"corral/launcher/install"
	"corral/launcher/review"
	"corral/profiles"
	"corral/profiles/catalog"
	"corral/sandbox"
	"corral/sandbox/hint"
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
	envFile string            // as store.Dirs.AddEnvFile wants it, or ""
	foreign bool              // its config is not the user's own
}

// unconfinable are programs whose server does not run in the process that a client starts.
var unconfinable = [...]struct{ programs, why string }{
	{"docker podman nerdctl finch docker-compose kubectl distrobox toolbox", "it runs in a container, which corral can neither start nor confine"},
	{"flatpak snap bwrap firejail srt", "it makes a sandbox of its own"},
	{"ssh", "it runs on another machine"},
}

// obstacle says why an entry must be left as it is, or returns "".
func (a Adopter) obstacle(f clients.File, e clients.Entry) string {
	switch {
	case e.Skip != "":
		return e.Skip
	case e.Disabled:
		return "it is disabled"
	}
	for _, row := range unconfinable {
		if slices.Contains(strings.Fields(row.programs), filepath.Base(e.Command[0])) {
			return row.why
		}
	}
	if request, _ := install.Parse(e.Command); request != nil && request.Name == "mcp-remote" {
		return "it is a bridge to a remote server, and its login needs a browser and an inbound port"
	}
	if name := a.redirecting(f, e); name != "" {
		return "it sets " + name + ", by which corral finds its own files"
	}
	if name := preloading(e); name != "" {
		return "it sets " + name + ", which would load code into corral itself; leave that to the profile's env.set"
	}
	return ""
}

// A reader works out what the words of one entry mean.
type reader struct {
	review.Review
	client  clients.Client
	project string // "" at user level, where each launch has another
	base    string // of relative paths; "" if only the client knows
	asked   map[string]string
	taken   map[string]string // what was read of the user's environment and the envFile
	// workspace is the client's way to say "the project", if the entry needs that at launch.
	workspace     string
	needWorkspace bool
}

// read returns a word's value today, and whether the client may give another.
func (r *reader) read(word string) (value string, varies bool) {
	value = r.client.Expand(word, func(v clients.Variable) string {
		switch {
		case v.Kind == clients.VarHome, v.Kind == clients.VarEnv && v.Name == "HOME":
			return r.Dirs.Home
		case v.Kind == clients.VarSeparator:
			return "/"
		}
		if isText(r.client, word, v, r.Lookup) {
			return v.Text
		}
		varies = true
		if v.Kind == clients.VarWorkspace {
			if r.project == "" {
				r.workspace, r.needWorkspace = v.Text, true
			}
			return cmp.Or(r.project, r.Place.Dir)
		}
		if value := cmp.Or(r.Lookup.Get(v.Name), v.Default); v.Kind == clients.VarEnv && value != "" {
			r.taken[v.Name] = r.Lookup.Get(v.Name)
			return value
		}
		if r.asked[v.Text] == "" {
			r.asked[v.Text] = r.Fill(v.Text)
		}
		return r.asked[v.Text]
	})
	return value, varies
}

// known is read, but "" for what depends on a project that only a launch will know.
func (r *reader) known(word, value string) string {
	if r.workspace != "" && strings.Contains(word, r.workspace) {
		return ""
	}
	return value
}

// absolute resolves a word that is a relative path.
func (r *reader) absolute(word string) string {
	plainly := word == "." || word == ".." || strings.HasPrefix(word, "./") || strings.HasPrefix(word, "../")
	if r.base == "" {
		r.needWorkspace = r.needWorkspace || plainly
		return word
	}
	path := filepath.Join(r.base, word)
	if _, err := os.Stat(path); plainly || err == nil && !filepath.IsAbs(word) && strings.ContainsAny(word, "./") {
		return path
	}
	return word
}

// newDraft proposes a profile for an entry. No secret and no client variable goes into it.
func newDraft(review review.Review, client clients.Client, e clients.Entry) (*draft, error) {
	d := &draft{
		values: map[string]string{},
		taken:  map[string]string{},
		change: clients.Change{Move: map[int]string{}, Leave: map[int]string{}, Env: review.Dirs.Variables()},
	}
	r := &reader{Review: review, client: client, project: e.Project, base: e.Project, asked: map[string]string{}, taken: d.taken}
	hasCwd := r.readCwd(e)
	server := catalog.Server{Home: r.Dirs.Home, Cwd: r.base, Env: map[string]string{}, Git: New(review).git}
	if err := r.readEnv(e, d.values, server.Env); err != nil {
		return nil, err
	}
	request, err := install.Parse(e.Command)
	if err != nil {
		return nil, err
	}
	own := 1 // the first of the server's own arguments
	if request != nil {
		own = request.Skip
		server.Ecosystem = request.Ecosystem
		server.Package = request.Name
		server.Version = request.Version()
		if err := cmp.Or(checkRegistryVariables(d.values), checkNPMProject(r.Dirs.Home, r.base, e.Command, request)); err != nil {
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
	r.addPlaces(d, hasCwd)
	if e.EnvFile != "" {
		d.envFile = New(review).envFileOf(client, e)
		d.change.Env = withPins(review.Dirs, d.change.Env)
	}
	d.Profile, err = profiles.Parse(e.Name, []byte(d.Profile.Canonical()))
	return d, err
}

// readCwd makes the entry's own directory the base of relative paths, if it names one.
func (r *reader) readCwd(e clients.Entry) (named bool) {
	cwd, _ := r.read(e.Cwd)
	cwd = r.Dirs.Expand(r.known(e.Cwd, cwd))
	switch {
	case cwd == "":
		return false
	case filepath.IsAbs(cwd):
		r.base = cwd
	default:
		r.base = filepath.Join(cmp.Or(e.Project, r.Place.Dir), cwd)
	}
	return true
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
		isPathOfProgram := i == 0 && strings.Contains(word, "/")
		if i >= own || isPathOfProgram {
			value = r.absolute(value)
		}
		if i >= own {
			args = append(args, r.known(word, value))
		}
		_, missing := os.Stat(value)
		sensitive := false
		switch {
		case i == 0, missing == nil:
		case i < own && !strings.Contains(value, "://"):
		case code[i]:
			sensitive = scriptHoldsCredential(words[i-1], value)
		default:
			sensitive = credential.InWord(words[i-1], value)
		}
		if code[i] && r.known(word, value) != "" {
			// The file, or the project, that it names today is what gets approved.
			varies = varies && missing != nil && !onlyPlaces(r.client, word)
		}
		switch {
		case !varies && !sensitive:
			command = append(command, r.Dirs.Abbreviate(strings.ReplaceAll(value, "${", "$${")))
		case i < own:
			return nil, nil, hint.Errorf("the program or package that it runs is named with a variable or a credential").
				Hint("write the name out, and keep registry logins in the package manager's config")
		case code[i]:
			return nil, nil, hint.Errorf("word %d of its command is a script that holds a credential or a client's variable, "+
				"so an approval could not show what runs", i+1).
				Hint("put the script in a file, name it by its path, and set its values in the entry's env")
		default:
			// The name stays, or env could be given a program in the variable.
			d.change.Leave[i] = assignedByEnv(words[:i], word)
			name, err := r.move(i, word, strings.TrimPrefix(value, d.change.Leave[i]), d)
			if err != nil {
				return nil, nil, err
			}
			command = append(command, d.change.Leave[i]+"${"+name+"}")
		}
	}
	return command, args, nil
}

// move gives a word of the command to a variable of the entry.
func (r *reader) move(i int, word, value string, d *draft) (name string, err error) {
	if r.client.EmptiesUnset() && strings.Contains(word, `\$`) {
		return "", hint.Errorf(`word %d of its command holds \$, which %s would change in a variable`, i+1, r.client.Name).
			Hint("put the value in a variable of your own, and name that in the argument")
	}
	for _, v := range variablesIn(r.client, word) {
		if isText(r.client, word, v, r.Lookup) {
			d.change.Literals = append(d.change.Literals, v.Text)
		}
	}
	name = fmt.Sprint(movedPrefix, i)
	d.change.Move[i] = name
	d.values[name] = value
	return name, nil
}

// readEnv fills in the entry's variables: all of them, and those that are the same at every launch.
func (r *reader) readEnv(e clients.Entry, all, known map[string]string) error {
	if e.EnvFile != "" {
		path, _ := r.read(e.EnvFile)
		variables, err := readEnvFile(r.Dirs, r.Dirs.Expand(r.absolute(path)))
		if err != nil {
			return err
		}
		maps.Copy(all, variables)
		maps.Copy(r.taken, variables)
	}
	for _, name := range e.Inherit {
		all[name] = r.Lookup.Get(name)
		r.taken[name] = all[name]
	}
	maps.Copy(known, all)
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		all[name], _ = r.read(e.Env[name])
		known[name] = r.known(e.Env[name], all[name])
	}
	return nil
}

// addPlaces grants the client's project and the entry's own directory, where it uses them.
func (r *reader) addPlaces(d *draft, hasCwd bool) {
	files := &d.Profile.Files
	if r.needWorkspace {
		files.Workspace = profiles.Workspace{Under: []string{"~"}, Write: d.PathAccess == "write"}
		d.Notes = append(d.Notes, "It gets the client's project only if that lies in your home: see files.workspace.")
		if r.workspace != "" {
			d.change.Env[workspaceVariable] = r.workspace
		}
	}
	covers := func(path string) bool { return sandbox.Within(r.base, r.Dirs.Expand(path)) }
	if hasCwd && !d.Known && !sandbox.Within(r.Dirs.Home, r.base) && !slices.ContainsFunc(slices.Concat(files.Read, files.Write), covers) {
		files.Read = append(files.Read, r.Dirs.Abbreviate(r.base))
	}
}
