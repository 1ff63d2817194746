package wrap

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"corral/launcher/clients"
	"corral/launcher/state"
	"corral/launcher/term"
)

// A tenure is what wrap remembers of one server's tool names. It is by name and not by the server's age,
// since an old server can come to offer another's name with an update. Its lists are sorted.
type tenure struct {
	// Held has, by client, the names that the server has had to itself there, or that the user let it keep.
	Held map[string][]string `json:"held"`
	// Shared has, by the other server, the names that the user was told of and left as they are.
	Shared map[string][]string `json:"shared"`
}

func (w Wrapper) tenurePath(name string) string {
	return filepath.Join(w.Dirs.State, "tenures", name+".json")
}

func (w Wrapper) loadTenure(name string) tenure {
	t, _ := state.Load[tenure](w.tenurePath(name)) // without a record the server holds nothing, and the user is asked again
	if t.Held == nil || t.Shared == nil {
		return tenure{Held: map[string][]string{}, Shared: map[string][]string{}}
	}
	return t
}

// noteTenures records which names the servers have to themselves. A command does so before it brings in any other.
func (w Wrapper) noteTenures(named ...clients.File) { w.saveTenures(w.rosterOf(named)) }

func (w Wrapper) saveTenures(r roster) {
	open := r.clashes()
	for _, m := range r {
		m.holdAllBut(open)
		if reflect.DeepEqual(m.tenure, w.loadTenure(m.name)) {
			continue
		}
		if err := state.Save(w.tenurePath(m.name), m.tenure); err != nil {
			w.Screen.Problem(fmt.Sprintf("the tool names of %q are not on record", m.name), err)
		}
	}
}

// holdAllBut gives the member each of its names that none of the clashes is about.
func (m *member) holdAllBut(open []clash) {
	free := m.names()
	for _, c := range open {
		if c.involves(m) {
			free = term.Without(free, c.names)
		}
	}
	if len(free) == 0 {
		return
	}
	for _, s := range m.seats {
		client := s.File.Client.ID
		m.tenure.Held[client] = union(m.tenure.Held[client], free)
	}
}

// holdsBeside reports whether the member holds any name of a clash, in a client's config through which it meets its rival.
func (m *member) holdsBeside(rival *member, names []string) bool {
	return slices.ContainsFunc(m.seats, func(s seat) bool {
		return rival.sitsBeside(s) && len(common(names, m.tenure.Held[s.File.Client.ID])) > 0
	})
}

// holdsAnywhere reports whether the member holds any of the names in any client.
func (m *member) holdsAnywhere(names []string) bool {
	for _, held := range m.tenure.Held {
		if len(common(names, held)) > 0 {
			return true
		}
	}
	return false
}

// leave notes that the user lets a clash be.
func (c clash) leave() {
	c.a.tenure.Shared[c.b.name] = c.names
	c.b.tenure.Shared[c.a.name] = c.names
}

// isLeft needs the word of both records, since either server may have been replaced by another of its name.
func (c clash) isLeft() bool {
	agreed := common(c.a.tenure.Shared[c.b.name], c.b.tenure.Shared[c.a.name])
	return len(common(c.names, agreed)) == len(c.names)
}
