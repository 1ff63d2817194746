package access

import (
	"fmt"
	"path/filepath"
	"slices"

	"corral/sandbox"
)

// A Neighbour is another approved server, and what its program is made of.
type Neighbour struct {
	Name  string
	Needs []Need
}

// Risks returns what a user should weigh about an entry that is not refused.
func (m Machine) Risks(e Entry, neighbours []Neighbour) (risks []string) {
	switch e.Key {
	case KeyDeny, KeyCwd:
		return nil
	case KeySockets:
		return []string{fmt.Sprintf("The service behind %s acts for the server, outside the sandbox.", e.Path)}
	}
	if e.Real == m.Home && e.Key.grantsFiles() {
		risks = append(risks, e.Path+" is every file in your home folder that is not hidden.")
	}
	if what := m.Credential(e.Real); what != "" {
		risks = append(risks, fmt.Sprintf("%s gives the server credentials: %s.", e.Path, what))
	}
	if !e.Writable {
		return risks
	}
	isRepository := filepath.Base(e.Real) == ".git" // its hooks and config stay read-only
	if place, ok := m.Places.Holding(e.Real, Runs); ok && !isRepository {
		risks = append(risks, fmt.Sprintf("Writing %s can change %s.", e.Path, place.What))
	}
	overlaps := func(need Need) bool {
		nested := sandbox.Within(need.Path, e.Real) || sandbox.Within(e.Real, need.Path)
		return nested && !leftOut(need.Path, e.Real, m.Home)
	}
	for _, neighbour := range neighbours {
		if slices.ContainsFunc(neighbour.Needs, overlaps) {
			risks = append(risks, fmt.Sprintf("Writing %s can change the program of the server %q.", e.Path, neighbour.Name))
		}
	}
	return risks
}
