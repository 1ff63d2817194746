package flow

import "strings"

// A reading is a call's text, made ready to be looked up.
type reading struct {
	text    string // without URL escapes
	letters []byte
	links   []sighting // the steps of its links that a result had too
	echoes  []sighting // those of them that a call had before that
}

// A sighting says in which result some letters first came.
type sighting struct {
	letters span
	first   ordinal
}

// readDecoded excuses no link: one that had to be decoded is being carried, and not followed.
func readDecoded(text string) reading {
	plain := unpercent(text)
	return reading{text: plain, letters: appendLetters(nil, plain)}
}

// readAsSent notes the links that a result had too.
func (s *search) readAsSent(text string) reading {
	var r reading
	var plain strings.Builder
	done := 0
	take := func(end int) (letters span) {
		part := unpercent(text[done:end])
		done = end
		plain.WriteString(part)
		letters.start = len(r.letters)
		r.letters = appendLetters(r.letters, part)
		letters.end = len(r.letters)
		return letters
	}
	for link := range linksIn(text) {
		isCarried := endsInAddress(text[done:link.start])
		take(link.start)
		if isCarried {
			continue
		}
		for end, f := range s.key.steps(link.of(text)) {
			first := s.all.first(f)
			if first == 0 {
				break
			}
			step := sighting{take(link.start + end), first}
			r.links = append(r.links, step)
			if sent := s.all.first(f.asSent()); sent != 0 && sent < first {
				r.echoes = append(r.echoes, step)
			}
		}
	}
	take(len(text))
	r.text = plain.String()
	return r
}

// passagesIn returns the passages among some letters that the pages have.
func (k *key) passagesIn(letters []byte, ps pages) (found []sighting) {
	for at := 0; at+passageLength <= len(letters); at++ {
		if first := ps.first(k.print(ofPassage, letters[at:at+passageLength])); first != 0 {
			found = append(found, sighting{span{at, at + passageLength}, first})
		}
	}
	return found
}

// credentialsIn does the same for credentials. Their lengths are not kept, so each is tried wherever one opens.
func (k *key) credentialsIn(letters []byte, ps pages) (found []sighting) {
	var openings pages
	for _, p := range ps {
		if p.credentials {
			openings = append(openings, p)
		}
	}
	for at := 0; openings != nil && at+shortestCredential <= len(letters); at++ {
		if openings.first(k.print(ofOpening, letters[at:at+shortestCredential])) == 0 {
			continue
		}
		for end := at + shortestCredential; end <= min(at+longestCredential, len(letters)); end++ {
			if first := ps.first(k.print(ofCredential, letters[at:end])); first != 0 {
				found = append(found, sighting{span{at, end}, first})
			}
		}
	}
	return found
}

// firstSeen returns, for each of so many letters, the first result in which it was sighted.
func firstSeen(letters int, sightings ...[]sighting) []ordinal {
	firsts := make([]ordinal, letters)
	for _, some := range sightings {
		for _, s := range some {
			for i := s.letters.start; i < s.letters.end; i++ {
				firsts[i] = earlier(firsts[i], s.first)
			}
		}
	}
	return firsts
}
