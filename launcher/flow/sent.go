package flow

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// NoteSent remembers the links in a call's arguments. A server may give one back, in an error or from
// a file, and that must not make it a link that came from a result.
func (s *Store) NoteSent(arguments jsontext.Value, private bool) {
	if !bytes.Contains(arguments, []byte("http")) || !s.lock() {
		return
	}
	defer s.unlock()
	w := s.newWriter(private)
	for text := range piecesOf([]jsontext.Value{arguments}) {
		for link := range linksIn(text) {
			for _, f := range s.memory.key.steps(link.of(text)) {
				w.add(f.asSent())
			}
		}
	}
}

// asSent turns the fingerprint of a link that was returned into that of the same link in a call.
func (f fingerprint) asSent() fingerprint { return ^f }
