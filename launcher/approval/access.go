package approval

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"corral/launcher/store"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// A Place is where the client starts a server.
type Place struct {
	Dir       string // the client's directory
	Workspace string
}

// Here returns the place of this process.
func Here() Place {
	dir, _ := filepath.EvalSymlinks("/proc/self/cwd") // a deleted directory is no place
	place := Place{Dir: dir, Workspace: dir}
	if workspace := os.Getenv("CORRAL_WORKSPACE"); workspace != "" {
		place.Workspace = workspace
	}
	return place
}

// Access is the files of one launch.
type Access struct {
	Home   string // the real path of HOME
	Dir    string
	Grants []sandbox.Grant
	Links  []sandbox.Link
	// Workspace is the folder that was granted as such, and NoWorkspace why none was.
	Workspace   string
	NoWorkspace error

	granted map[string]sandbox.Access
	fence   fence
	// Looked up when first needed.
	credentials, startup func() places
}

// Access checks that every path still resolves as it did when approved, applies
// the refusals, and works out the grants for a launch from the given place.
func (p *Plan) Access(dirs store.Dirs, place Place) (*Access, error) {
	fence, err := newFence(dirs)
	if err != nil {
		return nil, err
	}
	a := &Access{Home: fence.home, Links: slices.Concat(fence.homeLinks, p.Links), granted: map[string]sandbox.Access{}}
	a.fence = fence
	a.credentials = sync.OnceValue(func() places { return locate(credentials[:], a.Home) })
	a.startup = sync.OnceValue(func() places { return locate(startup[:], a.Home) })
	var wholeHome []entry
	for _, e := range entries(p.Profile) {
		real, links, err := sandbox.Trace(dirs.Expand(e.path))
		if err != nil {
			return nil, p.missing(dirs, e, err)
		}
		if real != p.Real[e.path] {
			return nil, hint.Errorf("profile %q: %q now leads to %q, but was approved as %q", p.Name, e.path, real, p.Real[e.path]).
				Hint("if you made that change yourself, run `corral approve %s`", p.Name)
		}
		a.Links = append(a.Links, links...)
		if real == a.Home && (e.key == keyRead || e.key == keyWrite) {
			wholeHome = append(wholeHome, e)
		} else if err := a.add(fence, e.key, real); err != nil {
			return nil, p.refused(e, err)
		}
	}
	if len(wholeHome) > 0 {
		e := wholeHome[len(wholeHome)-1] // write comes after read
		if err := a.addHome(fence, e.key); err != nil {
			return nil, p.refused(e, err)
		}
	}
	if len(p.Profile.Files.Workspace.Under) > 0 && place.Workspace != "" {
		a.NoWorkspace = p.addWorkspace(a, fence, dirs, place.Workspace)
	}
	clientDirGranted := a.Reads(place.Dir)
	a.protect(fence)
	if err := p.addNeeds(a, fence); err != nil {
		return nil, err
	}
	switch cwd := p.Real[p.Profile.Cwd]; {
	case cwd == "" && clientDirGranted:
		a.Dir = place.Dir
	case cwd == "" || cwd == a.Home:
		a.Dir = a.Home
	case a.Reads(cwd) || sandbox.IsSystem(cwd):
		a.Dir = cwd
	default:
		return nil, hint.Errorf("profile %q: cwd %q is not granted", p.Name, p.Profile.Cwd).
			Hint("add it to files.read or files.write")
	}
	for path, access := range a.granted {
		a.Grants = append(a.Grants, sandbox.Grant{Path: path, Access: access})
	}
	return a, p.keepSecretsApart(dirs, a)
}

func (p *Plan) refused(e entry, err error) error {
	return fmt.Errorf("profile %q: %s cannot have %q: %w", p.Name, e.key, e.path, err)
}

// at returns the access at a real path. What lies in a denied folder is denied.
func (a *Access) at(path string) (access sandbox.Access, granted bool) {
	for ; len(path) > 1; path = filepath.Dir(path) {
		switch here, ok := a.granted[path]; {
		case ok && here == sandbox.Hidden:
			return here, true
		case ok && !granted:
			access, granted = here, true
		}
	}
	return access, granted
}

// Reads reports whether the real path is granted, for reading at least.
func (a *Access) Reads(path string) bool {
	access, _ := a.at(path)
	return access == sandbox.Read || access == sandbox.Write
}

// Writes reports whether the real path is granted for writing.
func (a *Access) Writes(path string) bool {
	access, _ := a.at(path)
	return access == sandbox.Write
}

func (a *Access) add(f fence, key, real string) error {
	info, err := os.Lstat(real)
	if err != nil {
		return err
	}
	access := sandbox.Read
	switch key {
	case keyCwd, keyUnder, keyDeny:
		if !info.IsDir() {
			return hint.Errorf("it is not a folder").
				Hint("name a folder; a single file cannot be kept hidden, since an editor's next save would uncover it")
		}
		if key == keyDeny {
			return a.deny(real)
		}
		return nil
	case keySockets:
		if access = sandbox.Connect; info.Mode()&os.ModeSocket == 0 {
			return hint.Errorf("it is not a socket").Hint("name the socket itself, not its folder")
		}
	case keyWrite:
		access = sandbox.Write
	}
	if err := f.refuse(real, access); err != nil {
		return err
	}
	if access != sandbox.Connect && !info.IsDir() && !info.Mode().IsRegular() {
		return hint.Errorf("it is neither a file nor a folder").
			Hint("a socket belongs in files.sockets; pipes and devices cannot be granted")
	}
	if above, ok := a.at(real); ok && above == sandbox.Hidden && access == sandbox.Connect {
		return hint.Errorf("it lies in a folder of files.deny").Hint("take out one of the two")
	}
	a.granted[real] = access
	return nil
}

func (a *Access) deny(real string) error {
	if sandbox.Within(a.Home, real) {
		return hint.Errorf("it holds the server's private home").
			Hint("take it out; what is not granted is denied anyway")
	}
	for path, access := range a.granted {
		if access != sandbox.Hidden && sandbox.Within(path, real) {
			return hint.Errorf("it would hide %q, which is granted", path).Hint("take out one of the two")
		}
	}
	a.granted[real] = sandbox.Hidden
	return nil
}

// addHome grants the non-hidden entries of HOME. Links are not followed.
func (a *Access) addHome(f fence, key string) error {
	names, err := os.ReadDir(a.Home)
	if err != nil {
		return err
	}
	for _, e := range names {
		path := filepath.Join(a.Home, e.Name())
		_, named := a.granted[path]
		switch {
		case named, e.Name()[0] == '.', !utf8.ValidString(path):
		case e.Name() == "snap": // the hidden files of every snap, browsers among them
		case e.Type() == os.ModeSymlink:
			if target, err := os.Readlink(path); err == nil && utf8.ValidString(target) {
				a.Links = append(a.Links, sandbox.Link{Path: path, Target: target})
			}
		case e.IsDir() || e.Type().IsRegular():
			if err := a.add(f, key, path); err != nil {
				return fmt.Errorf("it includes %q: %w", path, err)
			}
		}
	}
	return nil
}

// addWorkspace grants the client's project if it lies beneath a folder of `under`.
func (p *Plan) addWorkspace(a *Access, f fence, dirs store.Dirs, workspace string) error {
	settings, key := p.Profile.Files.Workspace, keyRead
	if settings.Write {
		key = keyWrite
	}
	workspace = filepath.Clean(workspace)
	for _, under := range settings.Under {
		for _, top := range []string{dirs.Expand(under), p.Real[under]} {
			if !sandbox.Within(workspace, top) {
				continue
			}
			path := filepath.Join(p.Real[under], workspace[len(top):])
			real, _, err := sandbox.Trace(path)
			access, granted := a.at(path)
			switch {
			case err != nil:
				return err
			case real != path:
				return errors.New("it passes through a link")
			case path == a.Home, strings.Contains(path[len(p.Real[under]):], "/."):
				return errors.New("it is the home folder or a hidden one")
			case granted && access == sandbox.Hidden:
				return errors.New("it lies in a folder of files.deny")
			case a.granted[path] != sandbox.Hidden: // the profile names it, and has the last word
			case access == sandbox.Write:
				a.granted[path] = access // so that its top is protected
			default:
				if err := a.add(f, key, path); err != nil {
					return err
				}
			}
			a.Workspace = path
			return nil
		}
	}
	return errors.New("it is not beneath files.workspace.under")
}

// addNeeds grants what the program needs, where the profile does not already.
func (p *Plan) addNeeds(a *Access, f fence) error {
	switch _, err := os.Stat(p.Program); {
	case p.Package != nil && !p.Package.Intact():
		return hint.Errorf("profile %q: its package or the runtime that it was installed for has gone", p.Name).Hint(approveHint, p.Name)
	case p.Package != nil:
		a.granted[p.Package.Dir] = sandbox.Read
	case p.Program != "" && err != nil:
		return hint.Errorf("profile %q: its program has gone: %w", p.Name, err).Hint(approveHint, p.Name)
	}
	for _, need := range p.Needs {
		if real, _, err := sandbox.Trace(need.Path); err != nil || real != need.Path {
			return hint.Errorf("profile %q: %q (%s) has moved or gone", p.Name, need.Path, need.Why).Hint(approveHint, p.Name)
		}
		access, granted := a.at(need.Path)
		err := f.refuse(need.Path, sandbox.Read)
		if granted && access == sandbox.Hidden {
			err = hint.Errorf("it lies in a folder of files.deny").Hint("move the program, or change files.deny")
		}
		if err != nil {
			return fmt.Errorf("profile %q: cannot grant %q (%s): %w", p.Name, need.Path, need.Why, err)
		}
		if !granted {
			a.granted[need.Path] = sandbox.Read
		}
	}
	return nil
}
