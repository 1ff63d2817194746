// Package adopt brings the servers in clients' configs under corral, and out
// again. It joins the config editors, the catalog and the review, and leaves
// every launch to the launcher.
package adopt

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher"
	"corral/launcher/clients"
	"corral/launcher/install"
	"corral/launcher/secret"
	"corral/profiles"
	"corral/profiles/catalog"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// A draft is the profile that an entry would get, and the change to the entry.
type draft struct {
	catalog.Proposal
	change clients.Change    // without its command, which needs the profile's name
	values map[string]string // what the client would pass, for the trial start only
}

// unconfinable are programs whose server does not run in the process that a client starts.
var unconfinable = [...]struct{ programs, why string }{
	{"docker podman nerdctl finch docker-compose kubectl distrobox toolbox", "it runs in a container, which corral can neither start nor confine"},
	{"flatpak snap bwrap firejail srt", "it makes a sandbox of its own"},
	{"ssh", "it runs on another machine"},
}

// obstacle says why an entry must be left as it is, or returns "".
func obstacle(e clients.Entry) string {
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
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"} {
		if _, ok := e.Env[name]; ok {
			return "it sets " + name + ", by which corral finds its own files"
		}
	}
	return ""
}

// A reader works out what the words of one entry mean.
type reader struct {
	launcher.Review
	client  clients.Client
	project string // "" at user level, where each launch has another
	base    string // of relative paths; "" if only the client knows
	asked   map[string]string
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
		varies = true
		if v.Kind == clients.VarWorkspace {
			if r.project == "" {
				r.workspace, r.needWorkspace = v.Text, true
			}
			return cmp.Or(r.project, r.Place.Dir)
		}
		if value := cmp.Or(r.Lookup.Get(v.Name), v.Default); v.Kind == clients.VarEnv && value != "" {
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
func newDraft(review launcher.Review, client clients.Client, e clients.Entry) (*draft, error) {
	r := &reader{Review: review, client: client, project: e.Project, base: e.Project, asked: map[string]string{}}
	d := &draft{values: map[string]string{}, change: clients.Change{Move: map[int]string{}, Env: review.Dirs.Variables()}}
	cwd, _ := r.read(e.Cwd)
	if cwd = r.Dirs.Expand(r.known(e.Cwd, cwd)); cwd != "" {
		if r.base = cwd; !filepath.IsAbs(cwd) {
			r.base = filepath.Join(cmp.Or(e.Project, r.Place.Dir), cwd)
		}
	}
	server := catalog.Server{Home: r.Dirs.Home, Cwd: r.base, Env: map[string]string{}, Git: New(review).git}
	if err := r.readEnv(e, d.values, server.Env); err != nil {
		return nil, err
	}
	request, err := install.Parse(e.Command)
	if err != nil {
		return nil, err
	}
	own := 1
	if request != nil {
		own, server.Ecosystem, server.Package = request.Skip, request.Ecosystem, request.Name
		server.Version = request.Version()
		for name := range d.values {
			if upper := strings.ToUpper(name); strings.HasPrefix(upper, "NPM_CONFIG_") && strings.HasSuffix(upper, "REGISTRY") || (strings.HasPrefix(upper, "UV_") || strings.HasPrefix(upper, "PIP_")) && strings.Contains(upper, "INDEX") {
				return nil, hint.Errorf("its %s chooses where the package comes from, and an approval would not show that", name).
					Hint("say it in the command instead (--registry, --index-url), or in the package manager's config")
			}
		}
	}
	// The entry's PATH chooses its program, and must not choose the tools that corral runs.
	if path, ok := d.values["PATH"]; ok && request == nil && !strings.Contains(e.Command[0], "/") {
		for _, dir := range filepath.SplitList(path) {
			if found, err := exec.LookPath(filepath.Join(dir, e.Command[0])); err == nil && filepath.IsAbs(found) {
				e.Command = append([]string{found}, e.Command[1:]...)
				break
			}
		}
	}
	delete(d.values, "PATH")
	var command []string
	for i, word := range e.Command {
		value, varies := r.read(word)
		if i >= own || i == 0 && strings.Contains(word, "/") {
			value = r.absolute(value)
		}
		if i >= own {
			server.Args = append(server.Args, r.known(word, value))
		}
		sensitive := i > 0 && secret.InWord(e.Command[i-1], value) && (i >= own || strings.Contains(value, "://"))
		switch _, missing := os.Stat(value); {
		case !varies && (!sensitive || missing == nil), i == 0 && missing == nil && r.known(word, value) != "":
			command = append(command, r.Dirs.Abbreviate(strings.ReplaceAll(value, "${", "$${")))
		case i < own:
			return nil, hint.Errorf("the program or package that it runs is named with a variable or a credential").
				Hint("write the name out, and keep registry logins in the package manager's config")
		default:
			name := fmt.Sprint("CORRAL_ARG_", i)
			command, d.change.Move[i], d.values[name] = append(command, "${"+name+"}"), name, value
		}
	}
	d.Proposal = catalog.Propose(server)
	d.Profile.Command = append(command, d.Args...)
	r.addPlaces(d, cwd != "")
	d.Profile, err = profiles.Parse(e.Name, []byte(d.Profile.Canonical()))
	return d, err
}

// readEnv fills in the entry's variables: all of them, and those that are the same at every launch.
func (r *reader) readEnv(e clients.Entry, all, known map[string]string) error {
	if e.EnvFile != "" {
		path, _ := r.read(e.EnvFile)
		text, err := os.ReadFile(r.Dirs.Expand(r.absolute(path)))
		if err != nil {
			return hint.Errorf("cannot read the names in its envFile: %w", err).
				Hint("run this in the project's folder")
		}
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
			name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
			if name = strings.TrimSpace(name); ok && !strings.ContainsAny(name, "# \t") {
				all[name] = strings.Trim(value, ` "'`)
			}
		}
	}
	for _, name := range e.Inherit {
		all[name] = r.Lookup.Get(name)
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
			d.change.Env["CORRAL_WORKSPACE"] = r.workspace
		}
	}
	covers := func(path string) bool { return sandbox.Within(r.base, r.Dirs.Expand(path)) }
	if hasCwd && !d.Known && !sandbox.Within(r.Dirs.Home, r.base) && !slices.ContainsFunc(slices.Concat(files.Read, files.Write), covers) {
		files.Read = append(files.Read, r.Dirs.Abbreviate(r.base))
	}
}
