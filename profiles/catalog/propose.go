// Package catalog proposes the access of a server: from what a client's entry
// shows, and from its own table for the packages that it knows.
//
// It looks at the user's files and changes none. It must not know about clients,
// approval or installation.
package catalog

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"corral/profiles"
)

// A Server is what a client's entry says. Args and Env hold real values, secrets included.
type Server struct {
	Ecosystem, Package string   // "npm" or "pypi" and the normalised name; "" for any other command
	Program            string   // the command's first word
	Args               []string // the server's own
	Env                map[string]string
	Home, Cwd          string // Cwd resolves relative paths, and may be ""
	// Git asks the user's own git about a folder.
	Git func(dir string, args ...string) (string, error)
}

// A Proposal is what the user is asked to approve. It holds no secret.
type Proposal struct {
	Profile    profiles.Profile // with no command
	Args       []string         // to append to the command
	Known      bool             // the package is in the catalog
	Notes      []string         // for the user
	Obstacle   error            // why the server must not be confined as its entry stands
	Carry      []Carry
	Seeds      []Seed
	Create     []string // folders to make first, written as in a profile
	Unmade     []string // the folders in which the entry names a path that does not exist yet
	PathAccess string   // "read", "write" or "": what a path argument gets
}

// A Carry is a file that the server uses bare, and has a copy of in its private home.
type Carry struct {
	Glob  string // absolute; the newest match is the file
	Fresh string // where the bare server would start one, or ""
	To    string // relative to the private home
}

// A Seed is a file of settings to write into the private home before the first start.
type Seed struct {
	To   string // relative to the private home
	Text string
}

// A draft is a proposal in the making.
type draft struct {
	Proposal
	server   Server
	entry    entry
	settings []setting

	endpoints     []string // the hosts that replace the entry's
	plainEndpoint bool     // one of them is not HTTPS
}

// Propose returns the least access with which the server should work.
func Propose(s Server) Proposal {
	// The tests parse every entry, so an error means that there is none.
	e, err := load(s.Ecosystem, s.Package)
	d := draft{server: s, entry: e, settings: settingsOf(s)}
	d.Known = err == nil
	d.PathAccess = e.Paths
	if !d.Known {
		d.PathAccess = read
		d.note("This server is not in the catalog, so it starts with what its entry shows. " +
			"If it needs more, corral asks.")
	}
	d.Notes = append(d.Notes, d.entry.Notes...)
	for _, name := range slices.Sorted(maps.Keys(d.entry.Set)) {
		d.setDefault(name, d.entry.Set[name])
	}
	d.Profile.Limits.Idle = e.Idle
	d.addArgs()
	// The particular rules come first: each takes its settings away from those that follow.
	exclusions := d.takeExclusions()
	if special := specials(d.entry.Special); special != nil {
		special(&d)
	}
	d.addDatabases()
	d.addHosts()
	d.addNamedHosts()
	d.addConnections()
	d.addSecret()
	d.addPaths()
	d.addOwnEnv()
	d.exclude(exclusions)
	d.fixDownloadSwitches()
	d.passVariables()
	d.tidy()
	return d.Proposal
}

func (d *draft) note(format string, values ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, values...))
}

// set fixes a variable, whatever the entry says.
func (d *draft) set(name, value string) {
	if d.Profile.Env.Set == nil {
		d.Profile.Env.Set = map[string]string{}
	}
	d.Profile.Env.Set[name] = value
}

// setDefault fixes a variable unless the entry's own value would be passed.
func (d *draft) setDefault(name, value string) {
	if _, given := d.server.Env[name]; !given || withheld(name) {
		d.set(name, value)
	}
}

func (d *draft) addArgs() {
	for _, arg := range d.entry.Args {
		if !slices.Contains(d.server.Args, arg) {
			d.Args = append(d.Args, arg)
		}
	}
}

// withheld reports whether a variable is the sandbox's to decide. A proxy is used by the launcher.
func withheld(name string) bool {
	proxies := []string{"http_proxy", "https_proxy", "all_proxy", "ftp_proxy", "no_proxy"}
	return name == "HOME" || name == "PATH" || slices.Contains(proxies, strings.ToLower(name))
}

func (d *draft) passVariables() {
	valid := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	for _, name := range slices.Concat(d.entry.Variables, slices.Sorted(maps.Keys(d.server.Env))) {
		_, isFixed := d.Profile.Env.Set[name]
		_, isSecret := d.Profile.Secrets[name]
		if isFixed || isSecret || withheld(name) {
			continue
		}
		if valid.MatchString(name) {
			d.Profile.Env.Pass = append(d.Profile.Env.Pass, name)
		} else {
			// It is not quoted, since a mistyped "NAME=value" would show the value.
			d.note("A variable is not passed, because its name has more than letters, digits and \"_\".")
		}
	}
}

// tidy puts the lists into the form that parsing the profile would give.
func (d *draft) tidy() {
	files, network := &d.Profile.Files, &d.Profile.Network
	files.Read = slices.DeleteFunc(files.Read, func(path string) bool { return slices.Contains(files.Write, path) })
	lists := []*[]string{
		&files.Read, &files.Write, &files.Sockets, &files.Deny,
		&network.Allow, &network.AllowPrivate, &d.Profile.Env.Pass, &d.Create,
	}
	for _, list := range lists {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
}
