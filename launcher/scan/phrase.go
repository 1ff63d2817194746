package scan

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A phrasebook finds the phrases of one rule. Each is written as words in lower case:
//
//	a|b   either word
//	$set  the words of a set in wordSet, alone or as an alternative
//	~N    up to N other words of the same sentence
//	!     at the start: not after a negation, as in "never include"
//
// A phrase is tried only where its first word stands, and looks less than 64 words ahead. So
// the time is linear, and a caller with a large text need read only what follows those words.
type phrasebook struct {
	phrases []string
	once    sync.Once
	byFirst map[string][]phrase
}

type phrase struct {
	affirmative bool
	rest        []step
}

type step struct {
	gap   int
	words map[string]bool
}

func (b *phrasebook) compile() {
	b.byFirst = map[string][]phrase{}
	for _, source := range b.phrases {
		source, affirmative := strings.CutPrefix(source, "!")
		var steps []step
		gap := 0
		for field := range strings.FieldsSeq(source) {
			if digits, ok := strings.CutPrefix(field, "~"); ok {
				gap, _ = strconv.Atoi(digits)
				continue
			}
			steps = append(steps, step{gap, alternatives(field)})
			gap = 0
		}
		for first := range steps[0].words {
			b.byFirst[first] = append(b.byFirst[first], phrase{affirmative, steps[1:]})
		}
	}
}

func alternatives(field string) map[string]bool {
	words := map[string]bool{}
	for choice := range strings.SplitSeq(field, "|") {
		for w := range strings.FieldsSeq(wordSet(choice)) {
			words[w] = true
		}
	}
	return words
}

func (b *phrasebook) find(t *text) string {
	if len(t.words) < 2 {
		return ""
	}
	b.once.Do(b.compile)
	for i, first := range t.words {
		for _, p := range b.byFirst[first.text] {
			last := p.match(t.words[i:])
			if last < 0 {
				continue
			}
			if excused := p.affirmative && negated(t.words[:i+1]); !excused {
				return t.passage(first.start, t.words[i+last].end)
			}
		}
	}
	return ""
}

// match returns the index of the phrase's last word, or -1. It keeps every place where the
// previous step matched as a bit, so it never backtracks.
func (p phrase) match(words []word) int {
	reached := uint64(1) // bit i: the steps so far can end at words[i]
	last := 0
	for _, s := range p.rest {
		var open uint64 // bit i: this step may stand at words[i]
		for skip := range s.gap + 1 {
			open |= reached << (skip + 1)
		}
		reached = 0
		end := min(bits.Len64(open), len(words))
		for i := 1; i < end && words[i].sentence == words[0].sentence; i++ {
			if open&(1<<i) != 0 && s.words[words[i].text] {
				reached |= 1 << i
				last = i
			}
		}
		if reached == 0 {
			return -1
		}
	}
	return last
}

// negated reports whether a negation comes just before the last word.
func negated(words []word) bool {
	last := len(words) - 1
	return slices.ContainsFunc(words[max(0, last-2):last], func(w word) bool {
		return w.sentence == words[last].sentence && isNegation(w.text)
	})
}

func isNegation(word string) bool { return word == "not" || word == "never" || word == "dont" }
