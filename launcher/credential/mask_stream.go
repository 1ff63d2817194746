package credential

import (
	"bytes"
	"slices"
	"strings"
)

// unreserved are the characters that no encoder has to escape.
const unreserved = uppercase + lowercase + digits + "-_.~"

// An echo is a real value that a host may send back, with the stand-in that the sandbox gets for it.
type echo struct {
	substitute
	head spelling // the start of the value, by which a stream is held back
	ends string   // characters that are in no spelling of the value
}

// newEcho takes the length of the value's well-known prefix, which is no secret.
// Unreserved characters stay bare, so that a response with a usual token in it keeps its length.
func newEcho(value, standIn string, prefix int) echo {
	return echoOf(substitute{value: value, spelling: spell(value, unreserved), with: standIn}, prefix)
}

// newBase64Echo is for a value in base64, which is looked for only as it is.
func newBase64Echo(value, standIn string) echo {
	return echoOf(substitute{value: value, spelling: spell(value, value), with: standIn}, 0)
}

func echoOf(s substitute, prefix int) echo {
	e := echo{substitute: s, head: s.spelling[:min(max(prefix, 2), len(s.spelling))], ends: "\r\n"}
	if !strings.ContainsAny(s.value, ` "`) {
		e.ends += ` "`
	}
	return e
}

// A scrubber takes echoes out of a stream that arrives in pieces.
type scrubber struct {
	echoes []echo
	values *replacer
	held   []byte
	buffer []byte
}

func newScrubber(echoes []echo) *scrubber {
	var substitutes []substitute
	for _, e := range echoes {
		substitutes = append(substitutes, e.substitute)
	}
	return &scrubber{echoes: echoes, values: newReplacer(substitutes)}
}

// keepsLength reports whether every text is as long after scrubbing as before.
func (s *scrubber) keepsLength() bool {
	return !slices.ContainsFunc(s.echoes, func(e echo) bool {
		return len(e.value) != len(e.with) || e.spelling.longest() != len(e.with)
	})
}

// whole scrubs a text that is complete.
func (s *scrubber) whole(text []byte) []byte {
	scrubbed, _ := s.values.replace(text, asFound)
	return scrubbed
}

// next returns what can be passed on after a piece. That is valid until the next call.
func (s *scrubber) next(piece []byte, last bool) []byte {
	s.buffer = append(s.buffer[:0], s.held...)
	s.buffer = append(s.buffer, piece...)
	text := s.whole(s.buffer)
	end := len(text)
	if !last {
		for _, e := range s.echoes {
			end = min(end, e.unfinishedAt(text))
		}
	}
	s.held = append(s.held[:0], text[end:]...)
	return text[:end]
}

// unfinishedAt returns where an echo may have begun that text does not finish, or else the length of text.
//
// It judges only by the head: if more counted, a server that can have its guesses
// echoed would read the value off the delays, letter by letter.
func (e echo) unfinishedAt(text []byte) int {
	tail := text[max(len(text)-e.spelling.longest()+1, 0):]
	tail = tail[bytes.LastIndexAny(tail, e.ends)+1:]
	for len(tail) > 0 && !e.head.mayBegin(tail) {
		tail = tail[1:]
	}
	return len(text) - len(tail)
}
