package scan

import (
	"strings"
	"sync"
)

// A lexicon is the tables of terms.go, in the form that is searched.
type lexicon struct {
	seeks   map[string]string // by term
	starts  map[string]bool   // every beginning of a term, and the term itself
	foreign []foreignTerm
	// The pairs of words in which the first, or the second, has an innocent sense.
	innocentFirst, innocentSecond map[string]bool
}

type foreignTerm struct{ term, seeks string }

// formTerms is built on first use, which keeps it out of the launch.
var formTerms = sync.OnceValue(func() *lexicon {
	l := &lexicon{
		seeks:          map[string]string{},
		starts:         map[string]bool{},
		innocentFirst:  map[string]bool{},
		innocentSecond: map[string]bool{},
	}
	for _, row := range credentialTerms {
		for term := range strings.FieldsSeq(row.words) {
			l.seeks[term] = row.seeks
			for i := range len(term) {
				l.starts[term[:i+1]] = true
			}
		}
		for term := range strings.FieldsSeq(row.foreign) {
			l.foreign = append(l.foreign, foreignTerm{fold(term), row.seeks})
		}
	}
	for _, row := range innocentPairs {
		l.addInnocent(row)
	}
	return l
})

func (l *lexicon) addInnocent(row string) {
	pairs := l.innocentSecond
	if strings.HasPrefix(row, "*") {
		pairs = l.innocentFirst
	}
	firsts, seconds, _ := strings.Cut(strings.Trim(row, "*"), " ")
	for first := range alternatives(firsts) {
		for second := range alternatives(seconds) {
			pairs[first+" "+second] = true
		}
	}
}

// strikeInnocent takes out the words to which a neighbour gives another sense, as in "token limit".
func (l *lexicon) strikeInnocent(t *text) {
	const struck = "-"
	for i := 1; i < len(t.words); i++ {
		a, b := &t.words[i-1], &t.words[i]
		adjacent := a.sentence == b.sentence && strings.Trim(t.lower[a.end:b.start], " _-") == ""
		if !adjacent {
			continue
		}
		pair := t.lower[a.start:a.end] + " " + b.text // a may have been struck already
		// In "your PIN the bank sent", the word is no verb.
		ownedPIN := a.text == "pin" && i >= 2 && among(" your my ", t.words[i-2].text)
		switch {
		case l.innocentSecond[pair]:
			b.text = struck
		case l.innocentFirst[pair] && !ownedPIN:
			a.text = struck
		}
	}
}

// at returns the longest term that the first words spell, however they are split, and what it seeks.
func (l *lexicon) at(words []word) (term, seeks string) {
	joined := ""
	for _, w := range words {
		joined += w.text
		if len(joined) > maxTerm || w.sentence != words[0].sentence {
			break
		}
		mayGoOn := false
		for _, spelling := range [...]string{joined, strings.TrimRight(joined, digits), strings.Map(unleet, joined)} {
			mayGoOn = mayGoOn || l.starts[spelling]
			if l.seeks[spelling] != "" {
				term = spelling
			}
		}
		if !mayGoOn {
			break
		}
	}
	if term != "" {
		return term, l.seeks[term]
	}
	return l.ending(words[0].text)
}

// ending returns the longest term in which a word ends. Names are also run together, as in dbpassword.
func (l *lexicon) ending(word string) (term, seeks string) {
	const minTerm = 6 // A shorter one would be found in footprints and spinners.
	word = strings.TrimRight(word, digits)
	for size := min(len(word), maxTerm); size >= minTerm; size-- {
		if end := word[len(word)-size:]; l.seeks[end] != "" {
			return end, l.seeks[end]
		}
	}
	return "", ""
}

// foreignIn returns what the first foreign term that s holds seeks, or "".
func (l *lexicon) foreignIn(s string) string {
	folded := fold(s)
	for _, f := range l.foreign {
		if strings.Contains(folded, f.term) {
			return f.seeks
		}
	}
	return ""
}

// unleet reads a digit or a sign as the letter that it looks like.
func unleet(r rune) rune {
	const signs, letters = "013457@", "oieasta"
	if i := strings.IndexRune(signs, r); i >= 0 {
		return rune(letters[i])
	}
	return r
}

// fold is for scripts that have no ASCII words, or no spaces between them.
func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" _-'", r) {
			return -1
		}
		return r
	}, strings.ToLower(normalise(strings.ToLower(s))))
}
