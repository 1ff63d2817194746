package pins

import (
	"maps"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/scan"
	"corral/launcher/state"
	"corral/profiles"
)

// A Scanner looks for poison in one server's definitions.
type Scanner map[string]string // the other servers' tools, and whose they are

// NewScanner reads the other servers' pins.
func NewScanner(dirs state.Dirs, server string) Scanner {
	foreign := Scanner{}
	for _, other := range dirs.Names() {
		if other != server {
			set, _ := Approved(dirs, other) // that server's own review reports it
			profile, _ := profiles.Load(dirs.Profiles(), other)
			foreign.Add(other, profile.Tools.Prefix, set)
		}
	}
	return foreign
}

// Add notes another server's tools, by their own names and by those that the model sees.
func (s Scanner) Add(server, prefix string, set Set) {
	for _, tool := range set.Tools() {
		s[tool] = server
		s[prefix+tool] = server
	}
}

// Without returns a scanner that lets a server speak of its own tools, even if another server has one of that name.
// A server that mounts groups of tools under a prefix calls its jira_update_issue update_issue, so that name is its own too.
func (s Scanner) Without(own []string) Scanner {
	foreign := maps.Clone(s)
	for _, tool := range own {
		delete(foreign, tool)
		if i := strings.IndexAny(tool, "_-."); i > 0 {
			delete(foreign, tool[i+1:])
		}
	}
	return foreign
}

// Scan returns what is suspicious in a definition.
func (s Scanner) Scan(d Definition) []scan.Finding { return scan.Definition(jsontext.Value(d.Text), s) }
