package approval

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/audit"
	"corral/launcher/store"
	"corral/launcher/toolchain"
	"corral/profiles"
	"corral/profiles/tomledit"
	"corral/sandbox"
	"corral/sandbox/egress"
)

// Offer returns the addition that would grant a path, or why none is suggested.
// A user can still name such a path; a server must not be able to put it in their mouth.
func (a *Access) Offer(key, path string) (offer audit.Allowance, why string) {
	real, _, err := sandbox.Trace(path)
	if err != nil {
		return offer, ""
	}
	access := map[string]sandbox.Access{keyRead: sandbox.Read, keyWrite: sandbox.Write, keySockets: sandbox.Connect}[key]
	if err := a.fence.refuse(real, access); err != nil {
		return offer, "it cannot be granted: " + err.Error()
	}
	if what := cmp.Or(a.Credential(real), a.credentials().overlap(real)); what != "" {
		return offer, "a grant would give away " + what
	}
	if key == keySockets && slices.ContainsFunc([]string{"agent", "ssh", "X11", "wayland", "tmux", "screen", "keyring", "/run/user/"}, func(part string) bool { return strings.Contains(real, part) }) {
		return offer, "that socket would let it act as you"
	}
	if key == keyWrite {
		if what := a.startup().overlap(real); what != "" {
			return offer, "a grant could change " + what
		}
		if strings.HasPrefix(real, a.Home+"/.") {
			return offer, "hidden files in your home often hold code that other programs run"
		}
		for dir := real; dir != "/"; dir = filepath.Dir(dir) {
			if why := Protected(filepath.Base(dir)); why != "" {
				return offer, fmt.Sprintf("%s, so %s must be named in files.write", why, dir)
			}
		}
	}
	if info, err := os.Stat(real); err != nil || access != sandbox.Connect && !info.IsDir() && !info.Mode().IsRegular() {
		return offer, ""
	}
	return audit.Allowance{Key: key, Value: path}, ""
}

// OfferFolder is Offer for a folder that the server did not ask for as a whole.
func (a *Access) OfferFolder(key, dir string) bool {
	entries, _ := os.ReadDir(dir) // Offer refuses what is not there
	offer, _ := a.Offer(key, dir)
	// Not /etc, /var or the like either, which hold far more than siblings.
	return offer.Key != "" && strings.Count(dir, "/") > 1 && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return a.Credential(filepath.Join(dir, e.Name())) != "" })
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
func Append(text []byte, dirs store.Dirs, additions []audit.Allowance) (_ []byte, err error) {
	for _, a := range additions {
		if text, err = tomledit.AppendString(text, strings.Split(a.Key, "."), dirs.Abbreviate(a.Value)); err != nil {
			return nil, err
		}
	}
	return text, nil
}

// Widen returns the plan with the additions. Nothing else is resolved anew, so
// approving the result approves only them.
func (p *Plan) Widen(dirs store.Dirs, additions []audit.Allowance) (*Plan, error) {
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
