// Package toolchain finds what a program needs in order to start: its
// interpreter, its virtualenv, its package.
//
// It only proposes paths, and must not know of profiles, approval or mounts.
// Any file that it reads may have been written by a hostile server, so a path
// found in one is followed only to a program, and only a version manager is run.
// It does not follow shared libraries, .pth files or what a shell
// script runs.
package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/host"
	"corral/sandbox/hint"
)

// A Need is a file or folder that the program must be able to read. Path is as
// the program refers to it, and may pass through links.
type Need struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

// Found is how to start a program.
type Found struct {
	// Program is absolute. Links stay, since Python finds its virtualenv by the
	// path that it was started with; a shim is replaced by the real program.
	Program string `json:"program"`
	// Path goes first on PATH, so that `#!/usr/bin/env` finds the same interpreter.
	Path  []string `json:"path,omitempty"`
	Needs []Need   `json:"needs,omitempty"`
	// Folders hold the user's own code. They are wanted too, unless they are mixed or secret.
	Folders []string `json:"-"`
}

// A Finder looks programs up as the user's shell would.
type Finder struct {
	host.Host
	SearchPath string // as in $PATH; relative entries are ignored
	Cwd        string // absolute, or "" to refuse relative paths
}

// maxDepth is how many scripts the kernel lets stand before a real program.
const maxDepth = 5

// A search gathers the result of one Find.
type search struct {
	Finder
	Found
}

// Find locates program, which is a bare name or a path, and what it needs.
// If it is an interpreter, args are searched for its script.
func (f Finder) Find(program string, args []string) (Found, error) {
	s := &search{Finder: f}
	path, err := s.locate(program)
	if err != nil {
		return Found{}, err
	}
	s.Program, err = s.unshim(path)
	if err != nil {
		return Found{}, err
	}
	if s.Program != path {
		// A version manager runs a tool with the interpreter that is beside it.
		s.addPath(filepath.Dir(s.Program))
	}
	exe, err := inspect(s.Program)
	if err != nil {
		return Found{}, err
	}
	installed, err := s.addProgram(exe, "the program", 0)
	if err != nil {
		return Found{}, err
	}
	if exe.shebang != nil && !installed {
		s.addSurroundings(exe.real)
	}
	if in, ok := interpreterOf(s.Program); ok {
		s.addPath(filepath.Dir(s.Program))
		if err := s.addArguments(in, args); err != nil {
			return Found{}, err
		}
	}
	s.prune()
	return s.Found, nil
}

// addProgram adds a program and all that runs it. It reports whether the
// program lies in a known kind of installation.
func (s *search) addProgram(exe executable, why string, depth int) (installed bool, err error) {
	if depth > maxDepth {
		return false, hint.Errorf("the interpreters of %q form a loop or too long a chain", s.Program).
			Hint("check its first line, or reinstall it")
	}
	s.need(exe.path, why)
	installed = s.addLayouts(exe.real)
	if venv := virtualenvOf(exe.path); venv != "" {
		installed = true
		s.need(venv, "its Python virtualenv")
		s.addBasePython(venv, exe)
		s.addEditableProject(venv)
	} else {
		s.addUserSite(exe)
	}
	if exe.shebang != nil {
		err = s.addInterpreter(exe, depth)
	}
	return installed, err
}

func (s *search) locate(program string) (string, error) {
	if strings.Contains(program, "/") {
		return s.absolute(program)
	}
	if path := lookIn(filepath.SplitList(s.SearchPath), program); path != "" {
		return path, nil
	}
	return "", hint.Errorf("program %q is not on PATH", program).
		Hint("install it, or give its full path; arguments are separate items of command")
}

func (s *search) absolute(path string) (string, error) {
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	case strings.HasPrefix(path, "~/"):
		return filepath.Join(s.Home, path[2:]), nil
	case s.Cwd == "":
		return "", hint.Errorf("%q is a relative path, and the profile has no cwd", path).
			Hint("give its full path, or set cwd")
	}
	return filepath.Join(s.Cwd, path), nil
}

func (s *search) addPath(dir string) {
	if !slices.Contains(s.Path, dir) {
		s.Path = append(s.Path, dir)
	}
}

// need is the only way into the result, so that nothing too wide gets there.
func (s *search) need(path, why string) {
	if !s.tooWide(path) && !s.has(path) {
		s.Needs = append(s.Needs, Need{path, why})
	}
}

func (s *search) has(path string) bool {
	return slices.ContainsFunc(s.Needs, func(n Need) bool { return n.Path == path })
}

// tooWide reports whether path is, or holds, a folder that is shared by
// unrelated programs and data.
func (s *search) tooWide(path string) bool {
	path = resolve(path)
	shared := []string{"/etc", "/home", "/media", "/mnt", "/opt", "/run", "/srv", "/tmp", "/usr/local", "/var/lib", "/var/tmp"}
	for _, dir := range []string{".", ".cache", ".cargo", ".config", ".local/bin", ".local/lib", ".local/share", ".local/state"} {
		shared = append(shared, filepath.Join(resolve(s.Home), dir))
	}
	if path == resolve(filepath.Join(s.Home, ".local")) {
		return true
	}
	return slices.ContainsFunc(shared, func(dir string) bool { return within(dir, path) || resolve(dir) == path })
}

// prune drops what another need covers. A path through a link stays, as the
// link may lead out.
func (s *search) prune() {
	all := slices.Clone(s.Needs)
	s.Needs = slices.DeleteFunc(s.Needs, func(n Need) bool {
		covers := func(outer Need) bool { return outer.Path != n.Path && within(n.Path, outer.Path) }
		throughLink := resolve(n.Path) != n.Path
		return !throughLink && slices.ContainsFunc(all, covers)
	})
}
