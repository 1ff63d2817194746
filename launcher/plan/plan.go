// Package plan turns a profile into the plan that the user approves, keeps
// it, and at each launch turns the approved plan into a sandbox policy.
// It starts no server and reads no protocol message.
package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/audit"
	"corral/launcher/install"
	"corral/launcher/install/toolchain"
	"corral/launcher/state"
	"corral/profiles"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// A Plan is a profile together with all that it meant on this machine when it
// was approved. Clients pass a poor PATH and no proxy or CA settings, so those
// are taken from the terminal in which the user approves.
type Plan struct {
	Name    string           `json:"name"`
	Profile profiles.Profile `json:"profile"`

	// Package is what was installed for a command such as npx. Program is then
	// the package's, and the first Skip words of the command are not passed to it.
	Package *install.Package `json:"package,omitempty"`
	Skip    int              `json:"skip"`

	Program string           `json:"program"`
	Path    []string         `json:"path,omitempty"`  // first on the sandbox's PATH
	Needs   []toolchain.Need `json:"needs,omitempty"` // real paths, read-only
	Links   []sandbox.Link   `json:"links,omitempty"` // that lead to Needs

	// SecretPrograms run outside the sandbox, and are given to no server.
	SecretPrograms map[string]toolchain.Found `json:"secret_programs,omitempty"`

	// UserPath is the PATH of the terminal in which the user approved. It only takes access away.
	UserPath []string `json:"user_path,omitempty"`

	Real  map[string]string `json:"real,omitempty"` // each path of the profile, resolved
	Proxy map[string]string `json:"proxy,omitempty"`
	CA    map[string]string `json:"ca,omitempty"`
}

var (
	proxyVariables = [...]string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"}
	caVariables    = [...]string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}
)

// NewPlan resolves a profile as it stands now, and refuses one that could not be launched.
// If the command runs a package and pkg is nil, the plan can be shown but not run.
func NewPlan(dirs state.Dirs, name string, profile profiles.Profile, pkg *install.Package, lookup Lookup) (*Plan, error) {
	p := &Plan{Name: name, Profile: profile, Package: pkg, Skip: 1, Real: map[string]string{}, Proxy: map[string]string{}, CA: map[string]string{}}
	p.UserPath = filepath.SplitList(strings.ToValidUTF8(lookup.Get("PATH"), ""))
	if err := p.resolve(dirs); err != nil {
		return nil, err
	}
	finder := toolchain.Finder{Host: Host(dirs, p), SearchPath: lookup.Get("PATH")}
	if err := p.findPrograms(dirs, finder); err != nil {
		return nil, fmt.Errorf("profile %q: %w", name, err)
	}
	if err := p.findSecretPrograms(finder); err != nil {
		return nil, err
	}
	for _, variable := range proxyVariables {
		if value := cmp.Or(lookup.Get(variable), lookup.Get(strings.ToLower(variable))); value != "" {
			p.Proxy[variable] = value
		}
	}
	for _, variable := range caVariables {
		if path := lookup.Get(variable); filepath.IsAbs(path) && p.need(path, "the CAs that "+variable+" names") == nil {
			p.CA[variable] = path
		}
	}
	_, err := p.Access(dirs, Place{})
	return p, err
}

// resolve records the real path of each path that has none yet.
func (p *Plan) resolve(dirs state.Dirs) error {
	for _, e := range entries(p.Profile) {
		if p.Real[e.path] != "" {
			continue
		}
		real, _, err := sandbox.Trace(dirs.Expand(e.path))
		if err != nil {
			return p.missing(dirs, e, err)
		}
		p.Real[e.path] = real
	}
	return nil
}

func (p *Plan) findPrograms(dirs state.Dirs, finder toolchain.Finder) error {
	finder.Cwd = dirs.Expand(p.Profile.Cwd)
	var main toolchain.Found
	request, err := install.Parse(p.Profile.Command)
	switch {
	case err != nil:
		return err
	case request == nil:
		if main, err = finder.Find(p.Profile.Command[0], p.Profile.Command[1:]); err != nil {
			return err
		}
		p.Program = main.Program
	case p.Package != nil:
		// The package's own files are hostile: no link or shebang in them is followed.
		main, p.Program, p.Skip = p.Package.Runtime, p.Package.Program, request.Skip
	}
	if err := p.use(main); err != nil {
		return err
	}
	for _, program := range p.Profile.Files.Programs {
		if err := p.useHelper(finder, program); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) useHelper(finder toolchain.Finder, program string) error {
	helper, err := finder.Find(program, nil)
	if err != nil {
		return err
	}
	helper.Path = append(helper.Path, filepath.Dir(helper.Program))
	return p.use(helper)
}

func (p *Plan) use(found toolchain.Found) error {
	for _, dir := range found.Path {
		if !slices.Contains(p.Path, dir) {
			p.Path = append(p.Path, dir)
		}
	}
	if found.Program != "" {
		found.Needs = append(slices.Clip(found.Needs), toolchain.Need{Path: found.Program, Why: "the program"})
	}
	for _, need := range found.Needs {
		if err := p.need(need.Path, need.Why); err != nil {
			return err
		}
	}
	return nil
}

// Command returns the words that are executed, with ~ and variables filled in.
func (p *Plan) Command(dirs state.Dirs, lookup Lookup) ([]string, error) {
	args := slices.Clone(p.Profile.Command[p.Skip:])
	for i := range args {
		args[i] = dirs.Expand(args[i])
	}
	args, err := profiles.Expand(args, lookup)
	if err != nil {
		return nil, fmt.Errorf("profile %q: %w", p.Name, err)
	}
	return append([]string{p.Program}, args...), nil
}

// Request returns what the command asks to have installed, or nil.
func (p *Plan) Request() *install.Request {
	request, _ := install.Parse(p.Profile.Command) // checked when the plan was made
	return request
}

// need adds a path for reading, unless another need or the system has it already.
func (p *Plan) need(path, why string) error {
	real, links, err := sandbox.Trace(path)
	if err != nil {
		return hint.Errorf("cannot find %s: %w", why, err).Hint("install it again")
	}
	for _, link := range links {
		if !sandbox.IsSystem(link.Path) && !slices.Contains(p.Links, link) {
			p.Links = append(p.Links, link)
		}
	}
	if sandbox.IsSystem(real) || slices.ContainsFunc(p.Needs, func(n toolchain.Need) bool { return sandbox.Within(real, n.Path) }) {
		return nil
	}
	p.Needs = slices.DeleteFunc(p.Needs, func(n toolchain.Need) bool { return sandbox.Within(n.Path, real) })
	p.Needs = append(p.Needs, toolchain.Need{Path: real, Why: why})
	return nil
}

// An entry is one path of a profile, with its key.
type entry struct{ key, path string }

const (
	keyRead    = audit.AllowRead
	keyWrite   = audit.AllowWrite
	keyDeny    = "files.deny"
	keySockets = audit.AllowSocket
	keyUnder   = "files.workspace.under"
	keyCwd     = "cwd"
)

func entries(profile profiles.Profile) (list []entry) {
	add := func(key string, paths ...string) {
		for _, path := range paths {
			list = append(list, entry{key, path})
		}
	}
	add(keyRead, profile.Files.Read...)
	add(keyWrite, profile.Files.Write...)
	add(keyDeny, profile.Files.Deny...)
	add(keySockets, profile.Files.Sockets...)
	add(keyUnder, profile.Files.Workspace.Under...)
	if profile.Cwd != "" {
		add(keyCwd, profile.Cwd)
	}
	return list
}

func (p *Plan) missing(dirs state.Dirs, e entry, err error) error {
	return hint.Errorf("profile %q: %s names %q: %w", p.Name, e.key, e.path, err).
		Hint("create it, or take it out of %s", dirs.Profile(p.Name))
}

// Title names what runs, without its arguments, which may hold a secret.
func (p *Plan) Title() string {
	if p.Package != nil {
		return p.Package.Name + " " + p.Package.Version
	}
	return p.Program
}
