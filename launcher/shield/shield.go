// Package shield keeps the special places inside a server's grants out of its
// reach, from its launch to its exit. It finds and covers them (search.go), notices
// when the host changes what was mounted (follow.go), and sets aside those that
// the server makes (origin.go, aside.go).
//
// The search is bounded, so a place deep in a very large tree can be missed.
// It knows nothing of profiles or of MCP, and stops no process itself.
package shield

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"corral/launcher/access"
)

// A Scope is what a shield is raised over. All paths are real.
type Scope struct {
	Home       string
	Grants     access.Grants
	Named      map[string]bool // the grants that the user wrote out, which no cover overrides
	Needs      map[string]bool // the grants of the program's own files
	OwnFolders map[string]bool // the needs that hold the user's own code, and so are searched
	Absent     []string        // what is denied, and does not exist now
	Places     *access.Places
	// Remembered is what earlier launches found. It is looked at first, so that a
	// server cannot push a place out of the search by filling the tree.
	Remembered []string
}

// A Shield is one launch's. Its methods may be called from any goroutine.
type Shield struct {
	scope  Scope
	raised time.Time
	covers access.Grants
	grants access.Grants // the scope's, with the covers on top
	events *notifier

	mu           sync.Mutex
	search       search
	mounted      map[string]identity // what each mount showed at the launch
	onTheWay     map[string]bool     // those paths, and the folders above them
	loneFiles    map[string]bool     // the granted files that lie in no other grant, and so cover nothing
	coveredFiles map[identity]bool
	undecided    []access.Place // new, and still to be judged
	carried      []string       // what was last moved in from outside
	planted      map[string]access.Place
	stale        bool
	aside        []Aside
	server       Server
	settling     *time.Timer
	closed       bool
}

// A Server is the running command, as far as a shield needs to know it.
type Server struct {
	// LastWrite returns when it last opened anything for writing.
	LastWrite func() time.Time
	// Stale is called once, when its view no longer matches the host. It must not wait.
	Stale func(Change)
	// Replaced is called in place of Stale when the change gives it nothing that it should not have:
	// a file that it was granted by name is another file now. It must not wait.
	Replaced func(Change)
	// SetAside is called for each thing that it made and that was moved out of force.
	SetAside func(Aside)
}

// A Change is something that has happened to a path, which the server's mounts do not follow.
type Change struct {
	Path  string
	Named bool // by the user; any other path may be of the server's choosing
	What  string
}

// Error is fit for the model: it has no word of the server's.
func (c Change) Error() string {
	if c.Named {
		return fmt.Sprintf("%q %s", c.Path, c.What)
	}
	return "a path that the log names " + c.What
}

// Raise searches the grants. From then on no change of the host is missed.
func Raise(scope Scope) *Shield {
	s := &Shield{scope: scope, raised: time.Now(), covers: access.Grants{}, planted: map[string]access.Place{}}
	s.events = newNotifier(len(scope.Grants) > 0)
	s.search = newSearch(scope, s.events.watch)
	for _, place := range s.search.all() {
		s.cover(place)
	}
	s.search.Places = scope.Places.Clone() // the caller keeps what has been learnt so far
	s.grants = maps.Clone(scope.Grants)
	maps.Copy(s.grants, s.covers)
	s.pinIdentities()
	return s
}

// Grants returns the scope's grants with the covers on top.
func (s *Shield) Grants() access.Grants { return s.grants }

// Complete reports whether the search reached every folder.
func (s *Shield) Complete() bool { return !s.search.cutShort }

// Memory returns what the next launch should have as Remembered.
func (s *Shield) Memory() []string {
	const most = 2 * maxFolders
	paths := slices.Sorted(maps.Keys(s.covers))
	for _, path := range s.scope.Remembered {
		if !s.scope.Grants.Reads(path) { // in another workspace
			paths = append(paths, path)
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !utf8.ValidString(path) }) // a record is JSON
	paths = paths[:min(len(paths), most)]
	slices.Sort(paths)
	return paths
}

// Guard starts to look after a server that runs with Grants.
func (s *Shield) Guard(server Server) {
	s.mu.Lock()
	s.server = server
	s.mu.Unlock()
	go s.events.wait(s.Look)
}

// Look takes in what has happened on the host, and tells the Server of it before it returns.
func (s *Shield) Look() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.look()
}

// Settle sets aside what the server has made, and returns all that was since the last call.
func (s *Shield) Settle() []Aside {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.look()
	s.setAsidePlanted()
	aside := s.aside
	s.aside = nil
	return aside
}

// Close ends the watch. After a server's exit, Settle must come first.
func (s *Shield) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.events.close()
}
