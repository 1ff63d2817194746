package clients

import (
	"slices"
	"strings"
)

// A Footprint is every path that matters to one client, whether it exists or not.
type Footprint struct {
	Name      string
	Folders   []string // of its logins and its state
	Configs   []string // its user-level lists of servers, which hold their credentials
	Commands  []string // its other user-level files that can name commands to run
	InProject []string // relative to any project: its configs, hooks and tasks
}

// Footprints returns those of all clients. configHome is XDG_CONFIG_HOME.
func Footprints(home, configHome string) (footprints []Footprint) {
	for _, c := range slices.Concat(Table(), unread()) {
		locate := func(patterns []string) []string {
			paths := c.userPaths(patterns, home, configHome)
			if c.relocate != "" {
				paths = append(paths, beneath(home, patterns...)...) // the client may be started without the variable
			}
			return paths
		}
		inProject := slices.Clone(c.projectCommands)
		for _, config := range c.project {
			// A client's own folder in a project holds its hooks and tasks too.
			top, _, _ := strings.Cut(config, "/")
			inProject = append(inProject, top)
		}
		footprints = append(footprints, Footprint{
			Name:      c.Name,
			Folders:   locate(c.folders),
			Configs:   locate(c.user),
			Commands:  locate(c.commands),
			InProject: inProject,
		})
	}
	return footprints
}
