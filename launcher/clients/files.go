package clients

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/sandbox/hint"
)

// A File is one config of one client.
type File struct {
	Path    string
	Client  Client
	Project string // the project's folder; empty at user level
}

// Editable reports whether corral can write this file's format.
func (f File) Editable() bool {
	return !slices.Contains([]string{".yaml", ".yml"}, f.extension())
}

func (f File) extension() string { return strings.ToLower(filepath.Ext(f.Path)) }

// Discover returns the configs that exist, the user's and then those in cwd, each once.
func Discover(home, configHome, cwd string) (files []File) {
	seen := map[string]bool{}
	for _, project := range []string{"", cwd} {
		for _, c := range Table() {
			for _, path := range c.paths(home, configHome, project) {
				if real := realPath(path); exists(path) && !seen[real] {
					seen[real] = true
					files = append(files, File{path, c, project})
				}
			}
		}
	}
	return files
}

// Named tells from its path whose config a file is. If the path does not say,
// Client is left for Open to fill in.
func Named(path, home, configHome string) File {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	real := realPath(path)
	for _, c := range Table() {
		if slices.ContainsFunc(c.paths(home, configHome, ""), func(p string) bool { return realPath(p) == real }) {
			return File{Path: path, Client: c}
		}
	}
	for _, c := range Table() {
		if project, matches := rootOf(path, c.project); matches {
			return File{Path: path, Client: c, Project: project}
		}
		if _, matches := rootOf(path, c.user); matches { // the user-level config of another home
			return File{Path: path, Client: c}
		}
	}
	return File{Path: path}
}

// rootOf returns the folder beneath which a path matches one of the patterns.
func rootOf(path string, patterns []string) (string, bool) {
	for _, pattern := range patterns {
		root := path
		for range strings.SplitSeq(pattern, "/") {
			root = filepath.Dir(root)
		}
		if matches, _ := filepath.Match(pattern, strings.TrimPrefix(path[len(root):], "/")); matches {
			return root, true
		}
	}
	return "", false
}

// Target returns the file that a new entry belongs in. It need not exist.
func Target(clientID, home, configHome, project string) (File, error) {
	c := ByID(clientID)
	if c.ID == "" {
		var ids []string
		for _, known := range Table() {
			ids = append(ids, known.ID)
		}
		return File{}, hint.Errorf("unknown client %q", clientID).
			Hint("use one of %s", strings.Join(ids, ", "))
	}
	// What a wildcard finds serves one purpose of the user's, such as one editor profile.
	wild := func(pattern string) bool { return strings.Contains(pattern, "*") }
	plain := c
	plain.user = slices.DeleteFunc(slices.Clone(c.user), wild)
	plain.project = slices.DeleteFunc(slices.Clone(c.project), wild)
	paths := plain.paths(home, configHome, project)
	if len(paths) == 0 {
		return File{}, hint.Errorf("%s has no config for a project that corral can write", c.Name).
			Hint("add the server at user level")
	}
	f := File{Path: paths[0], Client: c, Project: project}
	if i := slices.IndexFunc(paths, exists); i >= 0 {
		f.Path = paths[i]
	}
	return f, nil
}

func (c Client) paths(home, configHome, project string) []string {
	if project != "" {
		return beneath(project, c.project...)
	}
	return c.userPaths(c.user, home, configHome)
}

func (c Client) userPaths(patterns []string, home, configHome string) (paths []string) {
	relocated := os.Getenv(c.relocate)
	for _, pattern := range patterns {
		first, rest, _ := strings.Cut(pattern, "/")
		if filepath.IsAbs(relocated) {
			paths = append(paths, beneath(relocated, rest)...)
			continue
		}
		// Some clients follow XDG_CONFIG_HOME and some do not.
		if first == ".config" && configHome != "" && configHome != filepath.Join(home, first) {
			paths = append(paths, beneath(configHome, rest)...)
		}
		paths = append(paths, beneath(home, pattern)...)
	}
	return paths
}

// beneath joins each pattern to root. One with a wildcard gives the files that exist.
func beneath(root string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names := []string{pattern}
		if strings.Contains(pattern, "*") {
			names, _ = fs.Glob(os.DirFS(root), pattern) // the table's patterns are well formed
		}
		for _, name := range names {
			paths = append(paths, filepath.Join(root, name))
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// realPath follows the links of a path that exists.
func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}
