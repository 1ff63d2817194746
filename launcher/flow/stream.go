package flow

import "slices"

// Find tries a passage at every letter, so Keep can leave gaps: a copy is found once it is a gap longer than
// a passage. The gaps widen in the part of a long result that a model is seldom given.
const (
	narrowGap  = 2
	wideGap    = 8
	narrowPart = 64 << 10 // letters
)

// besideNames is how many letters of a passage must lie in no name. So a name is no flow
// by itself, and is one with the words around it.
const besideNames = 6

// A stream cuts a text that comes in pieces into the passages that are kept.
type stream struct {
	letters []byte // those that begin no passage yet
	names   []span // among them
	passed  int    // how many came before them
}

// feed takes the next piece, with the names in it.
func (s *stream) feed(text string, names []span, keep func(passage []byte)) {
	done := 0
	for _, name := range names {
		s.add(text[done:max(done, name.start)])
		if letters := s.add(text[max(done, name.start):max(done, name.end)]); letters.start < letters.end {
			s.names = append(s.names, letters)
		}
		done = max(done, name.end)
	}
	s.add(text[done:])

	at := 0
	for at+passageLength <= len(s.letters) {
		if s.named(span{at, at + passageLength}) <= passageLength-besideNames {
			keep(s.letters[at : at+passageLength])
		}
		if s.passed+at < narrowPart {
			at += narrowGap
		} else {
			at += wideGap
		}
	}
	s.drop(at)
}

func (s *stream) add(text string) (letters span) {
	letters.start = len(s.letters)
	s.letters = appendLetters(s.letters, unpercent(text))
	letters.end = len(s.letters)
	return letters
}

// named returns how many letters of a passage lie in names, and forgets the names before it.
func (s *stream) named(passage span) (count int) {
	for len(s.names) > 0 && s.names[0].end <= passage.start {
		s.names = s.names[1:]
	}
	for _, name := range s.names {
		if name.start >= passage.end {
			break
		}
		count += max(min(name.end, passage.end)-max(name.start, passage.start), 0)
	}
	return count
}

// drop forgets the first letters.
func (s *stream) drop(count int) {
	s.passed += count
	s.letters = slices.Delete(s.letters, 0, count)
	for i, name := range s.names {
		s.names[i] = span{name.start - count, name.end - count}
	}
}
