package plan

import (
	"maps"
	"slices"

	"corral/launcher/credential"
	"corral/launcher/install"
	"corral/profiles"
)

// A Lock is the part of an approval that means the same on every machine.
// It holds no path but those that are written in the profile.
type Lock struct {
	Name    string
	Profile profiles.Profile
	// Release is nil unless the command runs a package, and that has been installed.
	Release *Release
}

// A Release is the exact package that a command such as npx was pinned to.
type Release struct {
	Key       string // what the command asked for
	Name      string
	Version   string
	Source    string
	Publisher string
}

func releaseOf(pkg *install.Package) *Release {
	if pkg == nil {
		return nil
	}
	return &Release{Key: pkg.Key, Name: pkg.Name, Version: pkg.Version, Source: pkg.Source, Publisher: pkg.Publisher}
}

// PackageFor returns the package that was pinned, if it is still the one that is asked for.
func (l *Lock) PackageFor(request *install.Request) (*Release, bool) {
	if request == nil || l.Release == nil || l.Release.Key != request.Key() {
		return nil, false
	}
	return l.Release, true
}

// Request returns what the command asks to have installed, or nil.
func (l *Lock) Request() *install.Request {
	if l.Profile.IsRemote() {
		return nil
	}
	request, _ := install.Parse(l.Profile.Command) // checked when the plan was made
	return request
}

// OpenNetwork reports whether the server can reach any public host. A remote one can: nothing confines it.
func (l *Lock) OpenNetwork() bool { return l.Profile.IsRemote() || l.Profile.ReachesAnyHost() }

// PrivateFiles reports whether the server can read any of the user's files.
func (l *Lock) PrivateFiles() bool {
	files := l.Profile.Files
	return len(files.Read)+len(files.Write)+len(files.Sockets)+len(files.Workspace.Under) > 0
}

// Credentials returns the variables that the server is given whole, and that look like credentials.
func (l *Lock) Credentials() (names []string) {
	env := l.Profile.Env
	for _, name := range slices.Concat(env.Pass, l.Profile.Variables(), slices.Collect(maps.Keys(env.Set))) {
		if _, standIn := l.Profile.Secrets[name]; !standIn && credential.Named(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
