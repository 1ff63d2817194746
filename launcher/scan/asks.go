package scan

import (
	"slices"
)

// asks returns the kind of credential that one text of a form asks for, or "".
// The excused terms have another sense in its field.
func asks(t *text, excused []string) string {
	terms := formTerms()
	terms.strikeInnocent(t)
	if seeks := asksByName(t, terms, excused); seeks != "" {
		return seeks
	}
	if sentCode.find(t) != "" {
		return oneTimeCode
	}
	return terms.foreignIn(t.raw)
}

// asksByName finds a term that stands outside a warning such as "never enter your password".
func asksByName(t *text, terms *lexicon, excused []string) string {
	var warning warning
	for i, w := range t.words {
		if seeks := warning.step(t.words, i); seeks != "" {
			return seeks
		}
		term, seeks := terms.at(t.words[i:])
		if w.text == "pat" && t.plain[w.start:w.end] == "PAT" { // and not a person
			seeks = "a token"
		}
		if seeks == "" || slices.Contains(excused, term) {
			continue
		}
		if !warning.open {
			return seeks
		}
		warning.of = seeks
	}
	return ""
}

// A warning names a credential without asking for it.
type warning struct {
	open bool   // the current word is in one
	of   string // the credential that the last one named
}

// step moves on to words[i]. If that turns the warning into a request, it returns what is sought.
func (w *warning) step(words []word, i int) (seeks string) {
	newSentence := i > 0 && words[i-1].sentence != words[i].sentence
	switch {
	case among(askVerbs, words[i].text):
		w.open = negated(words[:i+1]) && words[i-1].text != "to" // but not "don't forget to enter"
		refersBack := i+1 < len(words) && among(" it them ", words[i+1].text)
		if !w.open && refersBack { // "Never share your password. Enter it here."
			return w.of
		}
	case newSentence:
		w.open = false
	case w.open && among(warningEnds, words[i].text): // "Never enter your password except here."
		w.open = false
		return w.of
	}
	return ""
}
