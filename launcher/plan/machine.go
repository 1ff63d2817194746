package plan

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"corral/launcher/access"
	"corral/launcher/host"
	"corral/launcher/shield"
	"corral/launcher/state"
	"corral/profiles/catalog"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// Special returns the user's special places, with the folders on corral's own PATH.
func Special(dirs state.Dirs) *access.Places {
	places := access.Locate(realHome(dirs), filepath.Dir(dirs.Config), sandbox.Trace)
	addPath(places, filepath.SplitList(os.Getenv("PATH")))
	return places
}

func realHome(dirs state.Dirs) string {
	home, _, _ := sandbox.Trace(dirs.Home) // a launch reports it
	return home
}

func addPath(places *access.Places, folders []string) {
	for _, dir := range folders {
		if filepath.IsAbs(dir) {
			places.Add(dir, access.Runs, access.OnPath)
		}
	}
}

// Machine returns the user's files as they are now. That is enough to weigh risks;
// for a launch, Access adds corral's own files to the fence.
func (p *Plan) Machine(dirs state.Dirs) access.Machine {
	places := Special(dirs)
	addPath(places, p.UserPath)
	return access.Machine{
		Fence: access.Fence{Home: realHome(dirs), Places: places},
		Disk: access.Disk{
			Trace:      sandbox.Trace,
			Type:       fileType,
			List:       os.ReadDir,
			Readlink:   os.Readlink,
			IsDatabase: catalog.IsDatabase,
			Confirms:   shield.Confirms,
		},
	}
}

func fileType(path string) (fs.FileMode, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return 0, err
	}
	return info.Mode().Type(), nil
}

// fenceCorral adds all that decides what corral does: its folders, its binary and its variables.
func fenceCorral(fence *access.Fence, dirs state.Dirs) error {
	envFiles, err := dirs.EnvFiles()
	if err != nil {
		return hint.For(err).Hint("delete that file, and run `corral wrap` again")
	}
	// The folders themselves are refused whole. Whoever can replace a link to one chooses the records.
	for _, dir := range append(dirs.Own(), dirs.Profiles()) {
		real := trustLinks(fence.Places, dir, "corral's own files")
		fence.Own = append(fence.Own, real)
		if dir == dirs.Config || dir == dirs.State { // the data folder holds the server's own package
			fence.Records = append(fence.Records, real)
		}
	}
	if path, err := exec.LookPath(os.Args[0]); err == nil && filepath.IsAbs(path) {
		trustLinks(fence.Places, path, "the corral binary")
	}
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	fence.Places.Add(binary, access.Runs, "the corral binary")
	for _, path := range envFiles {
		fence.Places.Add(path, access.Secret|access.Runs, access.EnvFile)
	}
	fence.EnvFiles = envFiles
	return nil
}

// trustLinks keeps the links on the way to a path from being written, and returns where they lead.
func trustLinks(places *access.Places, path, what string) string {
	real, links, _ := sandbox.Trace(path) // what is absent could be created
	for _, link := range links {
		places.AddLink(link.Path, access.Runs|access.Trusted, what)
	}
	return real
}

// Host returns this machine, knowing all that any server can write. Pending is
// a plan that is being approved, or nil.
func Host(dirs state.Dirs, pending *Plan) host.Host {
	privateHomes, _, _ := sandbox.Trace(dirs.PrivateHome("")) // what is absent will be created
	places := []access.Writer{{Who: "a server", Path: privateHomes}}
	plans := Others(dirs, "")
	if pending != nil {
		plans = append(plans, pending)
	}
	for _, p := range plans {
		for _, e := range p.entries() {
			if e.Writable {
				places = append(places, access.Writer{Who: fmt.Sprintf("the server %q", p.Name), Path: e.Real})
			}
		}
	}
	return host.Host{Home: dirs.Home, Writers: access.Writers{Home: realHome(dirs), Places: places}}
}
