package pins

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/scan"
	"corral/launcher/state"
)

// A Scanner looks for poison in one server's definitions.
type Scanner map[string]string // the other servers' tools, and whose they are

// NewScanner reads the other servers' pins. A name that is in own too is not theirs alone.
func NewScanner(dirs state.Dirs, server string, own func(tool string) bool) Scanner {
	foreign := Scanner{}
	for _, other := range dirs.Names() {
		if other == server {
			continue
		}
		set, _ := Approved(dirs, other) // that server's own review reports it
		for id := range set {
			if id.Kind == Tool && !own(id.Name) {
				foreign[id.Name] = other
			}
		}
	}
	return foreign
}

// Scan returns what is suspicious in a definition.
func (s Scanner) Scan(d Definition) []scan.Finding { return scan.Definition(jsontext.Value(d.Text), s) }
