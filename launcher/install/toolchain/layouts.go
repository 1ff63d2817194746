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

func (l layout) root(file string) string {
	if l.marker != "" {
		bin := filepath.Dir(file)
		// The system's programs and libraries are always there.
		if root := filepath.Dir(bin); filepath.Base(bin) == "bin" && root != "/" && root != "/usr" && glob(root, l.marker) != nil {
			return root
		}
		return ""
	}
	parts, n := strings.Split(file, "/"), strings.Count(l.suffix, "/")+1
	for end := n; end < len(parts); end++ {
		if ok, _ := filepath.Match(l.suffix, strings.Join(parts[end-n:end], "/")); ok {
			return strings.Join(parts[:end], "/")
		}
	}
	return ""
}

// addNodeModules adds the tree of Node packages that holds a file, if any.
func (s *search) addNodeModules(file string) bool {
	parts := strings.Split(file, "/")
	i := slices.Index(parts[:len(parts)-1], "node_modules")
	if i < 0 {
		return false
	}
	// pnpm keeps a package's dependencies beside it, somewhere in .pnpm.
	if store := slices.Index(parts[:i], ".pnpm"); store >= 0 {
		s.need(strings.Join(parts[:store+1], "/"), "its packages, from pnpm")
		return true
	}
	// A global package holds its own dependencies; a local one shares them.
	if parts[i-1] == "lib" && !strings.HasPrefix(parts[i+1], ".") {
		end := i + 2
		if strings.HasPrefix(parts[i+1], "@") {
			end = min(end+1, len(parts))
		}
		s.need(strings.Join(parts[:end], "/"), "its global npm package")
		return true
	}
	s.need(strings.Join(parts[:i+1], "/"), "its Node packages")
	return true
}
