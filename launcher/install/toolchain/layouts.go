package toolchain

import (
	"path/filepath"
	"slices"
	"strings"
)

// A layout is one way in which programs are installed. Its root is a folder
// above the program's real path, described by glob patterns.
type layout struct {
	why    string
	suffix string // how the root's path ends; or
	marker string // what the root holds, if the program is in its bin
	take   string // what is needed of the root, separated by spaces
}

// layouts leaves out uv's tools and pipx, which are plain virtualenvs.
func layouts() []layout {
	return []layout{
		{why: "its Node version, from nvm", suffix: "*nvm/versions/node/*", take: "."},
		{why: "its Node version, from fnm", suffix: "node-versions/*/installation", take: "."},
		{why: "its Node version, from Volta", suffix: "tools/image/node/*", take: "."},
		{why: "its package manager, from Volta", suffix: "tools/image/*npm/*", take: "."},
		{why: "its package manager, from Volta", suffix: "tools/image/yarn/*", take: "."},
		{why: "its installation, from asdf", suffix: "*asdf/installs/*/*", take: "."},
		{why: "its installation, from mise", suffix: "*mise/installs/*/*", take: "."},
		{why: "its Python version, from pyenv", suffix: "*pyenv/versions/*", take: "."},
		{why: "its Python version, from uv", suffix: "uv/python/*", take: "."},
		{why: "Nix programs load libraries from all over the store", suffix: "nix/store", take: "."},
		// Not var or all of etc, which hold services' data and passwords.
		{why: "Homebrew programs load other formulae", suffix: "*brew", take: "Cellar opt lib etc/ca-certificates etc/openssl*"},
		// Not the root, which for the base environment holds all the others.
		{why: "its conda environment", marker: "conda-meta", take: "bin lib libexec share ssl"},
		// Any prefix may be shared with other software, as ~/.local is.
		{why: "its Python installation", marker: "lib*/python3*/os.py", take: "bin/python* lib*/python3* lib*/*.so*"},
		{why: "its Node installation", marker: "bin/node", take: "bin/node bin/np[mx] lib/node_modules/npm lib/libnode.so*"},
		{why: "its Java installation", marker: "lib/jvm.cfg", take: "bin lib conf release"},
	}
}

// addLayouts adds the installation that holds a file, given by its real path,
// and reports whether there is one.
func (s *search) addLayouts(file string) bool {
	inModules := s.addNodeModules(file)
	for _, l := range layouts() {
		// A prefix may hold several installations; only the file's own is needed.
		if parts := l.parts(file); slices.ContainsFunc(parts, func(part string) bool { return within(file, part) }) {
			for _, part := range parts {
				s.need(part, l.why)
			}
			return true
		}
	}
	return inModules
}

func (l layout) parts(file string) []string {
	root := l.root(file)
	if root == "" {
		return nil
	}
	var parts []string
	for pattern := range strings.FieldsSeq(l.take) {
		parts = append(parts, glob(root, pattern)...)
	}
	// Anyone can imitate a layout, with a lib that is a link to ~/.ssh.
	return slices.DeleteFunc(parts, func(part string) bool { return !within(resolve(part), root) })
}

// root returns the folder of this layout that a file lies in, or "".
func (l layout) root(file string) string {
	if l.marker != "" {
		return l.rootByMarker(file)
	}
	parts := strings.Split(file, "/")
	depth := strings.Count(l.suffix, "/") + 1
	for end := depth; end < len(parts); end++ {
		if ok, _ := filepath.Match(l.suffix, strings.Join(parts[end-depth:end], "/")); ok {
			return strings.Join(parts[:end], "/")
		}
	}
	return ""
}

func (l layout) rootByMarker(file string) string {
	bin := filepath.Dir(file)
	root := filepath.Dir(bin)
	// The system's programs and libraries are always there.
	isSystem := root == "/" || root == "/usr"
	if filepath.Base(bin) != "bin" || isSystem || glob(root, l.marker) == nil {
		return ""
	}
	return root
}

// addNodeModules adds the tree of Node packages that holds a file, if any.
func (s *search) addNodeModules(file string) bool {
	parts := strings.Split(file, "/")
	modules := slices.Index(parts[:len(parts)-1], "node_modules")
	if modules < 0 {
		return false
	}
	upTo := func(last int) string { return strings.Join(parts[:last+1], "/") }
	store := slices.Index(parts[:modules], ".pnpm")
	name := parts[modules+1]
	isGlobal := parts[modules-1] == "lib" && !strings.HasPrefix(name, ".")
	switch {
	case store >= 0: // pnpm keeps a package's dependencies beside it, somewhere in .pnpm
		s.need(upTo(store), "its packages, from pnpm")
	case isGlobal: // it holds its own dependencies, where local packages share them
		folder := modules + 1
		if isScope := strings.HasPrefix(name, "@"); isScope && folder+1 < len(parts) {
			folder++
		}
		s.need(upTo(folder), "its global npm package")
	default:
		s.need(upTo(modules), "its Node packages")
	}
	return true
}
