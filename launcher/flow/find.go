package flow

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// MaxArguments is the most bytes of a call that are looked through. No model writes as much.
	MaxArguments = 4 << 20
	// maxLayers is how many encodings are undone, one within another.
	maxLayers = 3
)

// A Flow is text in a call that a server with private access has returned.
type Flow struct {
	From       string
	Passage    string // the first such, decoded; "" if the call is too long to be looked through
	Credential bool   // the passage is one
}

// Find returns a flow for each other server whose text a call's arguments hold.
// Arguments that are too long count as a flow from every server that has returned private text.
func (s *Store) Find(arguments jsontext.Value) []Flow {
	if !s.lock() {
		return nil
	}
	defer s.unlock()
	search := s.newSearch()
	switch {
	case len(search.sources) == 0:
	case len(arguments) > MaxArguments:
		for server := range search.sources {
			search.found = append(search.found, Flow{From: server.String()})
		}
	default:
		for _, text := range textsOf(arguments) {
			search.through(text, search.readAsSent, maxLayers)
		}
	}
	slices.SortFunc(search.found, func(a, b Flow) int { return strings.Compare(a.From, b.From) })
	return search.found
}

// A search is for the flows in one call.
type search struct {
	key     *key
	all     pages
	sources map[owner]pages // of the other servers with private access, until a flow from one is found
	known   pages           // what is no secret from this server: its own results, and those of servers with no private access
	found   []Flow
}

func (s *Store) newSearch() *search {
	server := ownerOf(s.server)
	search := &search{key: &s.memory.key, all: s.memory.pagesWhere(func(*head) bool { return true }), sources: map[owner]pages{}}
	for _, p := range search.all {
		if p.private && p.owner != server {
			search.sources[p.owner] = append(search.sources[p.owner], p)
		} else {
			search.known = append(search.known, p)
		}
	}
	return search
}

// through searches a text, and what it decodes to.
func (s *search) through(text string, read func(string) reading, layers int) {
	if len(text) < shortestCredential || len(s.sources) == 0 {
		return
	}
	r := read(unescape(text))
	for server, source := range s.sources {
		if flow, found := s.judge(r, source); found {
			flow.From = server.String()
			s.found = append(s.found, flow)
			delete(s.sources, server)
		}
	}
	if layers == 0 {
		return
	}
	s.through(fromBase64(r.text), readDecoded, layers-1)
	s.through(fromHex(r.text), readDecoded, layers-1)
}
