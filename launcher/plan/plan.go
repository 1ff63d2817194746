// Package plan carries an approval from a profile to a sandbox. A profile with
// its exact package is a Lock. Resolved on this machine, that is a Plan, which
// is what the user approves and what is stored. At each launch the plan gathers
// the facts on which package access decides, and makes a sandbox.Policy.
//
// It shows nothing, starts no server and reads no protocol message.
package plan

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/access"
	"corral/launcher/install"
	"corral/launcher/install/toolchain"
	"corral/launcher/state"
	"corral/profiles"
	"corral/sandbox"
)

// A Plan is a lock together with all that it meant on this machine when it
// was approved. Clients pass a poor PATH and no proxy or CA settings, so those
// are taken from the terminal in which the user approves.
type Plan struct {
	Lock

	// Package is the lock's release as it is installed here. Program is then
	// the package's, and the first Skip words of the command are not passed to it.
	Package *install.Package
	Skip    int

	// Vetted is the digest of the administrator's file that the plan came from, while it is still as that has it, or "".
	Vetted string

	// Previous is what a rollback returns to, or nil.
	Previous *Previous

	// dependencies is what a `uv run` command asks for. It is not recorded.
	dependencies *install.Request

	Program string
	Dir     string           // where `uv run` starts it, as a real path; "" leaves that to the profile
	Path    []string         // first on the sandbox's PATH
	Needs   []toolchain.Need // real paths, read-only
	Links   []sandbox.Link   // that lead to Needs

	// SecretPrograms run outside the sandbox, and are given to no server.
	SecretPrograms map[string]toolchain.Found

	// UserPath is the PATH of the terminal in which the user approved. It only takes access away.
	UserPath []string

	Real  map[string]string // each path of the profile, resolved
	Proxy map[string]string
	CA    map[string]string
}

var (
	proxyVariables = [...]string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"}
	caVariables    = [...]string{
		"SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
	}
)

// NewPlan resolves a profile as it stands now, and refuses one that could not be launched.
// If the command runs a package and pkg is nil, the plan can be shown but not run.
func NewPlan(dirs state.Dirs, name string, profile profiles.Profile, pkg *install.Package, lookup Lookup) (*Plan, error) {
	p := &Plan{
		Lock:     Lock{Name: name, Profile: profile, Release: releaseOf(pkg)},
		Package:  pkg,
		Skip:     1,
		UserPath: filepath.SplitList(strings.ToValidUTF8(lookup.Get("PATH"), "")),
		Real:     map[string]string{},
		Proxy:    map[string]string{},
		CA:       map[string]string{},
	}
	if err := p.admitProfile(); err != nil {
		return nil, err
	}
	if err := p.resolvePaths(dirs); err != nil {
		return nil, err
	}
	finder := toolchain.Finder{Host: Host(dirs, p), SearchPath: lookup.Get("PATH")}
	if err := p.findPrograms(dirs, finder); err != nil {
		return nil, fmt.Errorf("profile %q: %w", name, err)
	}
	if err := p.findSecretPrograms(finder); err != nil {
		return nil, err
	}
	p.takeNetworkSettings(lookup)
	_, err := p.Access(dirs, Place{})
	return p, err
}

// Renew is NewPlan for a profile that may have been approved before, as old. The
// package stays pinned while the command asks for it. If its files have gone or moved, the
// plan has no Program until the same release is installed again.
func Renew(dirs state.Dirs, name string, profile profiles.Profile, old *Plan, lookup Lookup) (*Plan, error) {
	if old == nil {
		return NewPlan(dirs, name, profile, nil, lookup)
	}
	request, _ := RequestOf(dirs, profile) // NewPlan reports it
	_, stillWanted := old.PackageFor(request)
	if !stillWanted && !old.Package.WasFor(request, dirs.Home) {
		return NewPlan(dirs, name, profile, nil, lookup)
	}
	if old.Package.Intact() {
		return NewPlan(dirs, name, profile, old.Package, lookup)
	}
	p, err := NewPlan(dirs, name, profile, nil, lookup)
	if err != nil {
		return nil, err
	}
	p.Release = old.Release
	p.Package = old.Package
	return p, nil
}

// Widen returns the plan for a profile that only adds to p's; helpers are the programs
// that it adds. Nothing else is resolved anew, so approving the result approves only the additions.
func (p *Plan) Widen(dirs state.Dirs, profile profiles.Profile, helpers []string) (*Plan, error) {
	wider := *p
	wider.Profile = profile
	if profile.Canonical() != p.Profile.Canonical() {
		wider.Vetted = ""
	}
	wider.Needs = slices.Clone(p.Needs)
	wider.Links = slices.Clone(p.Links)
	wider.Path = slices.Clone(p.Path)
	wider.Real = map[string]string{}
	maps.Copy(wider.Real, p.Real)
	if err := wider.resolvePaths(dirs); err != nil {
		return nil, err
	}
	for _, helper := range helpers {
		finder := toolchain.Finder{Host: Host(dirs, &wider), SearchPath: os.Getenv("PATH")}
		if err := wider.useHelper(finder, helper); err != nil {
			return nil, err
		}
	}
	if _, err := wider.Admit(); err != nil {
		return nil, err
	}
	_, err := wider.Access(dirs, Place{})
	return &wider, err
}

// resolvePaths records the real path of each path that has none yet.
func (p *Plan) resolvePaths(dirs state.Dirs) error {
	for _, e := range p.Entries(dirs) {
		if e.Real != "" {
			continue
		}
		real, _, err := sandbox.Trace(e.Absolute)
		if err != nil {
			return access.Request{Name: p.Name, ProfileFile: dirs.Profile(p.Name)}.Missing(e, err)
		}
		p.Real[e.Path] = real
	}
	return nil
}

func (p *Plan) takeNetworkSettings(lookup Lookup) {
	for _, variable := range proxyVariables {
		if value := cmp.Or(lookup.Get(variable), lookup.Get(strings.ToLower(variable))); value != "" {
			p.Proxy[variable] = value
		}
	}
	for _, variable := range caVariables {
		path := lookup.Get(variable)
		if !filepath.IsAbs(path) {
			continue
		}
		if err := p.need(path, "the CAs that "+variable+" names"); err == nil { // a stale setting is left out
			p.CA[variable] = path
		}
	}
}

// Title names what runs, without its arguments or its URL's path, which may hold a secret.
func (p *Plan) Title() string {
	if p.Profile.IsRemote() {
		return p.Profile.Origin()
	}
	if p.Release != nil {
		return p.Release.Name + " " + p.Release.Version
	}
	return p.Program
}
