package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"corral/launcher/access"
	"corral/launcher/shield"
	"corral/launcher/state"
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

	granted  access.Grants
	named    map[string]bool // the real paths that the profile itself names for reading or writing
	needs    map[string]bool // those granted only because the program needs them
	absent   []string        // the denied ones that do not exist now
	fence    access.Fence
	envFiles []string
}

// Access checks that every path still resolves as it did when approved, applies
// the refusals, and works out the grants for a launch from the given place.
// The special places inside those grants are not covered until Shield is called.
func (p *Plan) Access(dirs state.Dirs, place Place) (*Access, error) {
	home, homeLinks, err := sandbox.Trace(dirs.Home)
	if err != nil {
		return nil, hint.Errorf("HOME: %w", err).Hint("set HOME to a folder that exists")
	}
	envFiles, err := dirs.EnvFiles()
	if err != nil {
		return nil, hint.For(err).Hint("delete that file, and run `corral wrap` again")
	}
	fence, err := p.fence(dirs, home, envFiles)
	if err != nil {
		return nil, err
	}
	a := &Access{
		Home: home, Links: slices.Concat(homeLinks, p.Links), fence: fence, envFiles: envFiles,
		granted: access.Grants{}, named: map[string]bool{}, needs: map[string]bool{},
	}
	if err := p.addEntries(a, dirs); err != nil {
		return nil, err
	}
	if len(p.Profile.Files.Workspace.Under) > 0 && place.Workspace != "" {
		a.NoWorkspace = p.addWorkspace(a, dirs, place.Workspace)
	}
	if err := p.keepDatabasesWhole(a); err != nil {
		return nil, err
	}
	clientDirGranted := a.Reads(place.Dir)
	if err := p.addNeeds(a); err != nil {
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
	a.Grants = a.granted.List()
	return a, p.keepSecretsApart(dirs, a)
}

// Shield covers the special places inside the grants, and starts to watch them.
func (a *Access) Shield(remembered []string) *shield.Shield {
	s := shield.Raise(shield.Scope{
		Home: a.Home, Grants: a.granted, Named: a.named, Needs: a.needs, Absent: a.absent,
		Places: a.fence.Places, Remembered: remembered,
	})
	a.granted = s.Grants()
	a.Grants = a.granted.List()
	return s
}

// Reads reports whether the real path is granted, for reading at least.
func (a *Access) Reads(path string) bool { return a.granted.Reads(path) }

// Writes reports whether the real path is granted for writing.
func (a *Access) Writes(path string) bool { return a.granted.Writes(path) }

func (p *Plan) refused(e entry, err error) error {
	return fmt.Errorf("profile %q: %s cannot have %q: %w", p.Name, e.key, e.path, err)
}

// addEntries grants and denies the paths that the profile names.
func (p *Plan) addEntries(a *Access, dirs state.Dirs) error {
	var wholeHome entry
	for _, e := range entries(p.Profile) {
		real, links, err := sandbox.Trace(dirs.Expand(e.path))
		// What is denied may come and go, as with a change of branch.
		absent := e.key == keyDeny && errors.Is(err, fs.ErrNotExist)
		if err != nil && !absent {
			return p.missing(dirs, e, err)
		}
		if real != p.Real[e.path] {
			return hint.Errorf("profile %q: %q now leads to %q, but was approved as %q", p.Name, e.path, real, p.Real[e.path]).
				Hint("if you made that change yourself, run `corral approve %s`", p.Name)
		}
		a.Links = append(a.Links, links...)
		grants := e.key == keyRead || e.key == keyWrite
		switch {
		case absent:
			a.absent = append(a.absent, real)
		case grants && real == a.Home:
			wholeHome = e // write comes after read
		default:
			if err := a.add(e.key, real); err != nil {
				return p.refused(e, err)
			}
			a.named[real] = a.named[real] || grants
		}
	}
	if wholeHome.key == "" {
		return nil
	}
	if err := a.addHome(wholeHome.key); err != nil {
		return p.refused(wholeHome, err)
	}
	return nil
}

func (a *Access) add(key, real string) error {
	info, err := os.Lstat(real)
	if err != nil {
		return err
	}
	switch key {
	case keyCwd, keyUnder:
		if !info.IsDir() {
			return hint.Errorf("it is not a folder").Hint("name a folder")
		}
		return nil
	case keyDeny:
		return a.deny(real)
	case keySockets:
		return a.addSocket(real, info)
	}
	if err := a.fence.Refuse(real, accessOf(key)); err != nil {
		return err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return hint.Errorf("it is neither a file nor a folder").
			Hint("a socket belongs in files.sockets; pipes and devices cannot be granted")
	}
	a.granted[real] = accessOf(key)
	return nil
}

func accessOf(key string) sandbox.Access {
	switch key {
	case keyWrite:
		return sandbox.Write
	case keySockets:
		return sandbox.Connect
	}
	return sandbox.Read
}

func (a *Access) addSocket(real string, info fs.FileInfo) error {
	if info.Mode()&os.ModeSocket == 0 {
		return hint.Errorf("it is not a socket").Hint("name the socket itself, not its folder")
	}
	if err := a.fence.Refuse(real, sandbox.Connect); err != nil {
		return err
	}
	if a.granted.Hides(real) {
		return hint.Errorf("it lies in a folder of files.deny").Hint("take out one of the two")
	}
	a.granted[real] = sandbox.Connect
	return nil
}

func (a *Access) deny(real string) error {
	if sandbox.Within(a.Home, real) {
		return hint.Errorf("it holds the server's private home").Hint("take it out; what is not granted is denied anyway")
	}
	for path, given := range a.granted {
		if given != sandbox.Hidden && sandbox.Within(path, real) {
			return hint.Errorf("it would hide %q, which is granted", path).Hint("take out one of the two")
		}
	}
	a.granted[real] = sandbox.Hidden
	return nil
}

// addHome grants the non-hidden entries of HOME. Links are not followed.
func (a *Access) addHome(key string) error {
	names, err := os.ReadDir(a.Home)
	if err != nil {
		return err
	}
	for _, e := range names {
		path := filepath.Join(a.Home, e.Name())
		_, named := a.granted[path]
		switch {
		case named, e.Name()[0] == '.', !utf8.ValidString(path), a.Credential(path) != "":
		case e.Type() == os.ModeSymlink:
			if target, err := os.Readlink(path); err == nil && utf8.ValidString(target) {
				a.Links = append(a.Links, sandbox.Link{Path: path, Target: target})
			}
		case e.Type().IsRegular() && databaseOf(path) != "": // its folder is the one that cannot be granted
		case e.IsDir() || e.Type().IsRegular():
			if err := a.add(key, path); err != nil {
				return fmt.Errorf("it includes %q: %w", path, err)
			}
		}
	}
	return nil
}

// addWorkspace grants the client's project if it lies beneath a folder of `under`.
func (p *Plan) addWorkspace(a *Access, dirs state.Dirs, workspace string) error {
	workspace = filepath.Clean(workspace)
	for _, under := range p.Profile.Files.Workspace.Under {
		for _, top := range []string{dirs.Expand(under), p.Real[under]} {
			if sandbox.Within(workspace, top) {
				return a.addProject(p.Real[under], workspace[len(top):], p.Profile.Files.Workspace.Write)
			}
		}
	}
	return errors.New("it is not beneath files.workspace.under")
}

// addProject grants the folder at rest beneath the real folder top.
func (a *Access) addProject(top, rest string, write bool) error {
	path := filepath.Join(top, rest)
	real, _, err := sandbox.Trace(path)
	if err != nil {
		return err
	}
	_, hasOwnGrant := a.granted[path]
	switch {
	case real != path:
		return errors.New("it passes through a link")
	case path == a.Home, strings.Contains(path[len(top):], "/."):
		return errors.New("it is the home folder or a hidden one")
	case a.granted.Hides(path):
		return errors.New("it lies in a folder of files.deny")
	case a.Credential(path) != "":
		return errors.New("it holds " + a.Credential(path))
	case hasOwnGrant: // the profile has the last word
	case a.Writes(path):
		a.granted[path] = sandbox.Write // so that the search for special places starts there too
	case write:
		err = a.add(keyWrite, path)
	default:
		err = a.add(keyRead, path)
	}
	if err == nil {
		a.Workspace = path
	}
	return err
}

// addNeeds grants what the program needs, where the profile does not already.
func (p *Plan) addNeeds(a *Access) error {
	switch _, err := os.Stat(p.Program); {
	case p.Package != nil && !p.Package.Intact():
		return hint.Errorf("profile %q: its package or the runtime that it was installed for has gone", p.Name).Hint(approveHint, p.Name)
	case p.Package != nil:
		a.granted[p.Package.Dir], a.needs[p.Package.Dir] = sandbox.Read, true
	case p.Program != "" && err != nil:
		return hint.Errorf("profile %q: its program has gone: %w", p.Name, err).Hint(approveHint, p.Name)
	}
	for _, need := range p.Needs {
		if real, _, err := sandbox.Trace(need.Path); err != nil || real != need.Path {
			return hint.Errorf("profile %q: %q (%s) has moved or gone", p.Name, need.Path, need.Why).Hint(approveHint, p.Name)
		}
		err := a.fence.Refuse(need.Path, sandbox.Read)
		if a.granted.Hides(need.Path) {
			err = hint.Errorf("it lies in a folder of files.deny").Hint("move the program, or change files.deny")
		}
		if err != nil {
			return fmt.Errorf("profile %q: cannot grant %q (%s): %w", p.Name, need.Path, need.Why, err)
		}
		if _, granted := a.granted.At(need.Path); !granted {
			a.granted[need.Path], a.needs[need.Path] = sandbox.Read, true
		}
	}
	return nil
}
