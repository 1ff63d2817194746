package flow

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/credential"
)

// largeResult is the size in bytes from which Keep returns before it has finished.
const largeResult = 32 << 10

// Keep takes the fingerprints of a result, whose parts must not change afterwards. Private says whether the server has
// private access. Every Find that begins after Keep has returned, in any launcher, knows the result: a large one
// is worked on while the client reads it, and Find waits for that.
func (s *Store) Keep(result []jsontext.Value, private bool) {
	if !s.lock() {
		return
	}
	s.memory.writing = true
	finish := func() {
		w := s.newWriter(private)
		for piece := range piecesOf(result) {
			if w.full {
				break
			}
			w.write(piece)
		}
		s.memory.writing = false
		s.unlock()
	}
	size := 0
	for _, part := range result {
		size += len(part)
	}
	if size < largeResult {
		finish()
	} else {
		go finish()
	}
}

// A writer adds the fingerprints of one result.
type writer struct {
	*Store
	private bool
	result  ordinal
	page    page   // the one being filled
	began   uint64 // when the first page that this result went to was opened; 0 until there is one
	full    bool

	asGiven    stream
	unnumbered stream // the text again, where its lines have numbers: a copy may leave those out
}

func (s *Store) newWriter(private bool) *writer {
	s.memory.results = min(s.memory.results+1, lastOrdinal)
	w := &writer{Store: s, private: private, result: s.memory.results}
	server := ownerOf(s.server)
	if own := s.memory.pagesWhere(func(h *head) bool { return h.owner == server && h.private == private }); own != nil {
		w.page = slices.MaxFunc(own, byAge)
	}
	return w
}

func (w *writer) write(text string) {
	key := &w.memory.key
	for secret := range credential.Labelled(text) {
		w.addCredential(secret)
	}
	words := longWords(text)
	for _, word := range words {
		for _, token := range credential.TokensIn(word.of(text)) {
			w.addCredential(token)
		}
	}
	for link := range linksIn(text) {
		for _, f := range key.steps(link.of(text)) {
			w.add(f)
		}
	}
	names := namesIn(text, words)
	addPassage := func(letters []byte) { w.add(key.print(ofPassage, letters)) }
	w.asGiven.feed(text, names, addPassage)
	if numbers := lineNumbersIn(text); numbers != nil {
		w.unnumbered.feed(blanked(text, numbers), names, addPassage)
	}
}

func (w *writer) addCredential(secret string) {
	key := &w.memory.key
	letters := lettersOf(secret)
	if len(letters) >= shortestCredential && w.add(key.print(ofOpening, letters[:shortestCredential])) {
		w.page.credentials = true
		w.add(key.print(ofCredential, letters[:min(len(letters), longestCredential)]))
	}
}

// add reports whether there was room.
func (w *writer) add(f fingerprint) bool {
	needsPage := w.page.head == nil || w.page.used >= pageLoad
	if needsPage && !w.turnPage() {
		return false
	}
	w.began = cmp.Or(w.began, w.page.opened)
	w.page.add(f, w.result)
	return true
}

// turnPage does not let the end of a result push out its start, which a model is more likely to have read.
func (w *writer) turnPage() bool {
	if w.full {
		return false
	}
	server := ownerOf(w.server)
	next, found := w.memory.nextPage(server)
	holdsThisResult := found && w.began != 0 && next.owner == server && next.opened >= w.began
	if !found || holdsThisResult {
		w.full = true
		w.report(errNoRoom)
		return false
	}
	if next.opened != 0 && next.private {
		w.report(errOldest)
	}
	w.memory.open(next, server, w.private)
	w.page = next
	return true
}
