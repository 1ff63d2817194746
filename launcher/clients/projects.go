package clients

import "path/filepath"

// Above returns the projects' configs in these folders and in the folders above
// them, where several clients also look. It leaves out the user's own configs.
func Above(home, configHome string, dirs ...string) (files []File) {
	table := Table()
	seen := map[string]bool{}
	for _, dir := range dirs {
		for ; filepath.IsAbs(dir) && !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			for _, c := range table {
				for _, path := range c.paths(home, configHome, dir) {
					if exists(path) && Named(path, home, configHome).Project != "" {
						files = append(files, File{Path: path, Client: c, Project: dir})
					}
				}
			}
		}
	}
	return files
}
