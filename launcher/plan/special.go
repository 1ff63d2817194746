package plan

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"corral/launcher/access"
	"corral/launcher/shield"
	"corral/launcher/state"
	"corral/sandbox"
)

// Special returns the user's special places, with the folders on corral's own PATH.
func Special(dirs state.Dirs) *access.Places {
	home, _, _ := sandbox.Trace(dirs.Home) // a launch reports it
	places := access.Locate(home, filepath.Dir(dirs.Config), sandbox.Trace)
	addPath(places, filepath.SplitList(os.Getenv("PATH")))
	return places
}

func addPath(places *access.Places, folders []string) {
	for _, dir := range folders {
		if filepath.IsAbs(dir) {
			places.Add(dir, access.Runs, access.OnPath)
		}
	}
}

// fence returns what this plan may not be granted, on this machine as it is now.
func (p *Plan) fence(dirs state.Dirs, home string, envFiles []string) (access.Fence, error) {
	f := access.Fence{Home: home, Places: Special(dirs)}
	addPath(f.Places, p.UserPath)
	// The folders themselves are refused whole. Whoever can replace a link to one chooses the records.
	trustLinks := func(path, what string) (real string) {
		real, links, _ := sandbox.Trace(path) // what is absent could be created
		for _, link := range links {
			f.Places.AddLink(link.Path, access.Runs|access.Trusted, what)
		}
		return real
	}
	for _, dir := range append(dirs.Own(), dirs.Profiles()) {
		f.Own = append(f.Own, trustLinks(dir, "corral's own files"))
	}
	if path, err := exec.LookPath(os.Args[0]); err == nil && filepath.IsAbs(path) {
		trustLinks(path, "the corral binary")
	}
	binary, err := os.Executable()
	if err != nil {
		return f, err
	}
	f.Places.Add(binary, access.Runs, "the corral binary")
	for _, path := range envFiles {
		f.Places.Add(path, access.Secret|access.Runs, access.EnvFile)
	}
	return f, nil
}

// Credential returns what keys, tokens or browser data a real path holds, or "".
func (a *Access) Credential(path string) string {
	for _, own := range a.fence.Own[:2] { // the third holds the server's own package
		if sandbox.Within(path, own) {
			return "corral's own records"
		}
	}
	if place, ok := a.fence.Places.Holding(path, access.Secret); ok && shield.Confirms(place) {
		return place.What
	}
	return ""
}

// MayWriteEnvFile reports whether a client's envFile, recorded since the launch, is within the server's reach.
func (a *Access) MayWriteEnvFile(path string) bool {
	if slices.Contains(a.envFiles, path) {
		return false
	}
	if filepath.IsAbs(path) {
		real, _, _ := sandbox.Trace(path) // what is absent could be created
		return a.Writes(real)
	}
	return slices.ContainsFunc(a.Grants, func(g sandbox.Grant) bool { return a.Writes(filepath.Join(g.Path, path)) })
}
