package wrap

import (
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"corral/launcher/audit"
	"corral/launcher/clues"
	"corral/launcher/credential"
	"corral/launcher/install/toolchain"
	"corral/launcher/plan"
	"corral/profiles"
	"corral/profiles/catalog"
	"corral/sandbox"
	"corral/sandbox/egress"
)

// serverOf says where a server's code is. All of it is code that the server can read itself.
func (w Wrapper) serverOf(d *draft, resolved *plan.Plan) clues.Server {
	s := clues.Server{Credentials: entryCredentials(d), Settings: maps.Clone(d.known)}
	maps.DeleteFunc(s.Settings, func(name, value string) bool {
		return credential.Named(name) || credential.InWord("", value)
	})
	if resolved.Package != nil {
		s.Install = resolved.Package.Dir
		if !catalog.IsInterpreter(resolved.Package.Name) {
			s.Package = resolved.Package.Name
			return s
		}
	}
	for _, n := range resolved.Needs {
		if isLocalCode(n) {
			s.Local = append(s.Local, n.Path)
		}
	}
	s.Local = append(s.Local, w.scriptsOf(resolved)...)
	names, _ := w.candidateNames(resolved.Profile.Command)
	for _, name := range names {
		s.Names = append(s.Names, strings.TrimSuffix(name, filepath.Ext(name)))
	}
	return s
}

// isLocalCode tells a server's script, package and libraries from the interpreter that runs them.
func isLocalCode(n toolchain.Need) bool {
	return regexp.MustCompile(`\b(script|packages?|project|its code)\b|^its Python virtualenv`).MatchString(n.Why)
}

// scriptsOf returns the program, unless it only runs others' code, and the scripts that a runner's package is given.
func (w Wrapper) scriptsOf(resolved *plan.Plan) (scripts []string) {
	if resolved.Package == nil && !catalog.IsInterpreter(resolved.Program) {
		return []string{realPath(resolved.Program)}
	}
	for _, word := range resolved.Profile.Command[1:] {
		if real, isGranted := resolved.Real[word]; isGranted && catalog.IsScript(real) {
			scripts = append(scripts, real)
		}
	}
	return scripts
}

// hostNeeds offers the hosts that the code names, and that the profile lacks.
func hostNeeds(d *draft, profile profiles.Profile, report clues.Report) (needs []need) {
	granted, _ := profile.Network.Hosts() // checked when the profile was parsed
	endpoint := endpointOf(d, report.Service)
	for _, host := range report.Hosts {
		wanted, err := egress.ParseHost(host.Pattern, host.Private)
		covers := func(h egress.Host) bool { return h.Covers(wanted) }
		if err != nil || slices.ContainsFunc(granted, covers) || profile.DismissesHost(host.Pattern) {
			continue
		}
		n := need{
			Allowance: audit.Allowance{Key: audit.AllowHost, Value: host.Pattern},
			Label:     "reach " + host.Pattern,
			Why:       "named in " + host.File,
		}
		if host.Private {
			n.Allowance.Key = audit.AllowPrivate
		}
		if host.Own && !isReplaced(host, endpoint, report.Service) {
			n.Selected = true
			n.Why = "its service, " + n.Why
			granted = append(granted, wanted)
		}
		needs = append(needs, n)
	}
	return needs
}

// endpointOf returns the host at which the entry says that the service is, or "".
func endpointOf(d *draft, service clues.Service) string {
	ofAddress := regexp.MustCompile(`(?i)(^|_)(url|host|domain|endpoint)$`)
	ofOther := regexp.MustCompile(`(?i)redirect|callback|proxy|webhook|auth`)
	for _, name := range slices.Sorted(maps.Keys(d.known)) {
		if !ofAddress.MatchString(name) || ofOther.MatchString(name) || !service.NamedIn(name) {
			continue
		}
		if u, err := url.Parse(d.known[name]); err == nil && u.Host != "" {
			return u.Hostname()
		}
		if strings.Contains(d.known[name], ".") {
			return d.known[name]
		}
	}
	return ""
}

// isReplaced reports whether the entry's endpoint stands in for a host: a self-hosted one for all, and a site for a wildcard.
func isReplaced(host clues.Host, endpoint string, service clues.Service) bool {
	if endpoint == "" {
		return false
	}
	return !service.Owns(endpoint) || strings.HasPrefix(host.Pattern, "*.")
}

// readsBeyondItsScript reports whether a profile grants any file of the user's but scripts of the server's own code.
func readsBeyondItsScript(resolved *plan.Plan) bool {
	isScript := func(path string) bool {
		real := resolved.Real[path]
		holdsIt := func(n toolchain.Need) bool { return sandbox.Within(real, n.Path) }
		return catalog.IsScript(real) && slices.ContainsFunc(resolved.Needs, holdsIt)
	}
	rest := resolved.Lock
	rest.Profile.Files.Read = slices.DeleteFunc(slices.Clone(rest.Profile.Files.Read), isScript)
	return rest.PrivateFiles()
}
