package credential

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// An echo is one spelling of a real value, and what the sandbox gets in its place.
type echo struct {
	real, standIn []byte
	head          []byte // the start of real, by which a stream is held back
	ends          string // characters that are not in real
}

func newEcho(real, standIn string, prefix int) echo {
	e := echo{real: []byte(real), standIn: []byte(standIn), head: []byte(real[:max(prefix, 2)]), ends: "\r\n"}
	if !strings.ContainsAny(real, ` "`) {
		e.ends += ` "`
	}
	return e
}

// A scrubber takes echoes out of a stream that arrives in pieces.
type scrubber struct {
	echoes []echo
	held   []byte
	buffer []byte
}

func newScrubber(echoes []echo) *scrubber {
	// One value may be part of another.
	return &scrubber{echoes: slices.SortedStableFunc(slices.Values(echoes), func(a, b echo) int { return cmp.Compare(len(b.real), len(a.real)) })}
}

func (s *scrubber) whole(text []byte) []byte {
	for _, e := range s.echoes {
		if bytes.Contains(text, e.real) {
			text = bytes.ReplaceAll(text, e.real, e.standIn)
		}
	}
	return text
}

// next returns what can be passed on after a piece. That is valid until the next call.
//
// It holds back an end that begins as a real value does, judging only by the
// head: if more counted, a server that can have its guesses echoed would read
// the value off the delays, letter by letter.
func (s *scrubber) next(piece []byte, last bool) []byte {
	s.buffer = append(append(s.buffer[:0], s.held...), piece...)
	text := s.whole(s.buffer)
	end := len(text)
	for _, e := range s.echoes {
		from := max(len(text)-len(e.real)+1, 0)
		for i := from + bytes.LastIndexAny(text[from:], e.ends) + 1; i < end && !last; i++ {
			if n := min(len(e.head), len(text)-i); bytes.Equal(text[i:i+n], e.head[:n]) {
				end = i
			}
		}
	}
	s.held = append(s.held[:0], text[end:]...)
	return text[:end]
}
