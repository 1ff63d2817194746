package plan

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/audit"
	"corral/launcher/install/toolchain"
	"corral/launcher/state"
	"corral/profiles"
	"corral/profiles/tomledit"
	"corral/sandbox"
	"corral/sandbox/egress"
)

// Offer returns the addition that would grant a path, or why none is suggested.
func (a *Access) Offer(key, path string) (offer audit.Allowance, why string) {
	real, _, err := sandbox.Trace(path)
	if err != nil {
		return offer, ""
	}
	if databaseOf(real) != "" {
		path = filepath.Dir(real)
		real = path
		if path == a.Home {
			return offer, "a database works only with its folder, so move it out of the top of your home"
		}
	}
	if why := a.fence.Objection(real, accessOf(key)); why != "" {
		return offer, why
	}
	if what := a.Credential(real); what != "" {
		return offer, "a grant would give away " + what
	}
	info, err := os.Stat(real)
	if err != nil {
		return offer, ""
	}
	if key != keySockets && !info.IsDir() && !info.Mode().IsRegular() {
		return offer, ""
	}
	return audit.Allowance{Key: key, Value: path}, ""
}

// OfferFolder is Offer for a folder that the server did not ask for as a whole.
func (a *Access) OfferFolder(key, dir string) bool {
	if strings.Count(dir, "/") < 2 { // /etc, /var and the like hold far more than siblings
		return false
	}
	offer, _ := a.Offer(key, dir)
	entries, _ := os.ReadDir(dir) // Offer refuses what is not there
	holdsCredential := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return a.Credential(filepath.Join(dir, e.Name())) != "" })
	return offer.Key != "" && !holdsCredential
}

// Has reports whether the plan allows already what an allowance would.
func (p *Plan) Has(access *Access, a audit.Allowance) bool {
	real, _, _ := sandbox.Trace(a.Value) // a host is no path, and is looked at below
	switch files := p.Profile.Files; a.Key {
	case keyRead:
		return access.Reads(real)
	case keyWrite:
		return access.Writes(real)
	case keySockets:
		return access.granted[real] == sandbox.Connect
	case audit.AllowProgram:
		return slices.Contains(files.Programs, a.Value)
	case audit.AllowPrivate:
		return slices.Contains(p.Profile.Network.AllowPrivate, a.Value)
	}
	hosts, _ := p.Profile.Network.Hosts() // checked when the profile was parsed
	return slices.Contains(p.Profile.Network.Allow, a.Value) || slices.ContainsFunc(hosts, func(h egress.Host) bool { return h.Allows(a.Value, 443) })
}

// Append adds allowances to a profile's text, and keeps all else as it is.
func Append(text []byte, dirs state.Dirs, additions []audit.Allowance) (_ []byte, err error) {
	for _, a := range additions {
		if text, err = tomledit.AppendString(text, strings.Split(a.Key, "."), dirs.Abbreviate(a.Value)); err != nil {
			return nil, err
		}
	}
	return text, nil
}

// Widen returns the plan with the additions. Nothing else is resolved anew, so
// approving the result approves only them.
func (p *Plan) Widen(dirs state.Dirs, additions []audit.Allowance) (*Plan, error) {
	text, err := Append([]byte(p.Profile.Canonical()), dirs, additions)
	if err != nil {
		return nil, err
	}
	wider := *p
	if wider.Profile, err = profiles.Parse(p.Name, text); err != nil {
		return nil, err
	}
	wider.Real, wider.Needs, wider.Links, wider.Path = map[string]string{}, slices.Clone(p.Needs), slices.Clone(p.Links), slices.Clone(p.Path)
	maps.Copy(wider.Real, p.Real)
	if err := wider.resolve(dirs); err != nil {
		return nil, err
	}
	for _, a := range additions {
		if a.Key == audit.AllowProgram {
			if err := wider.useHelper(toolchain.Finder{Host: Host(dirs, &wider), SearchPath: os.Getenv("PATH")}, a.Value); err != nil {
				return nil, err
			}
		}
	}
	_, err = wider.Access(dirs, Place{})
	return &wider, err
}
