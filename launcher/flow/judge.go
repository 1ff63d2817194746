package flow

import (
	"iter"
	"slices"
)

// A weight is how much a letter of a call counts towards a flow.
type weight uint8

const (
	harmless weight = iota
	// A link may name what an earlier result spoke of. But the model can also be told to piece
	// a link together in a file, and read it back. So there it takes a copy of twice the length.
	inKnownLink
	copied

	flowWeight = passageLength * int(copied)
)

// judge returns the first flow from a source: a credential, or letters in a row that weigh as much as a copied passage.
func (s *search) judge(r reading, source pages) (Flow, bool) {
	passages := s.key.passagesIn(r.letters, source)
	credentials := s.key.credentialsIn(r.letters, source)
	if passages == nil && credentials == nil {
		return Flow{}, false
	}
	weights := s.weigh(r, firstSeen(len(r.letters), passages, credentials))
	for _, c := range credentials {
		counts := slices.Max(weights[c.letters.start:c.letters.end]) != harmless
		if counts && !s.knewCredential(r.letters[c.letters.start:c.letters.end], c.first) {
			return Flow{Passage: wordsAt(r.text, c.letters), Credential: true}, true
		}
	}
	for run := range heavyRuns(weights) {
		for _, stock := range boilerplateIn(r.letters, run) {
			clear(weights[max(stock.start, run.start):min(stock.end, run.end)])
		}
		for rest := range heavyRuns(weights[run.start:run.end]) {
			rest = span{run.start + rest.start, run.start + rest.end}
			if !isMonotonous(r.letters[rest.start:rest.end]) {
				return Flow{Passage: wordsAt(r.text, wholeWords(r.text, rest))}, true
			}
		}
	}
	return Flow{}, false
}

// knewCredential reports whether one was no secret before a result. It excuses no other text:
// a server could return every likely run of a few letters as a credential.
func (s *search) knewCredential(letters []byte, before ordinal) bool {
	first := s.known.first(s.key.print(ofCredential, letters))
	return first != 0 && first < before
}

// weigh takes the result in which the source first had each letter.
func (s *search) weigh(r reading, private []ordinal) []weight {
	known := firstSeen(len(r.letters), s.key.passagesIn(r.letters, s.known))
	linked := firstSeen(len(r.letters), r.links)
	echoed := firstSeen(len(r.letters), r.echoes)
	weights := make([]weight, len(r.letters))
	for i, first := range private {
		wasKnown := known[i] != 0 && known[i] < first
		cameAsLink := linked[i] != 0 && linked[i] <= first
		switch {
		case first == 0, wasKnown, cameAsLink:
			weights[i] = harmless
		case linked[i] != 0 && echoed[i] == 0:
			weights[i] = inKnownLink
		default:
			weights[i] = copied
		}
	}
	return weights
}

// heavyRuns yields the runs without a harmless letter that weigh enough for a flow.
func heavyRuns(weights []weight) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start := 0; start < len(weights); start++ {
			end := start
			sum := 0
			for ; end < len(weights) && weights[end] != harmless; end++ {
				sum += int(weights[end])
			}
			if sum >= flowWeight && !yield(span{start, end}) {
				return
			}
			start = end
		}
	}
}
