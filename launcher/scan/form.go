package scan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Form returns the kind of credential that an elicitation form seeks, such as "a password", or "".
// It reads every string and key of the form's params. A yes or no, or a fixed choice, gives nothing away whatever its words.
func Form(params jsontext.Value) (seeks string) {
	var fields [][]text // A property's name and schema explain each other.
	var required []string
	choices, onlyChoices := choiceFields(params)
	names := map[string]bool{}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(params), jsontext.AllowInvalidUTF8(true))
	for more := true; more; more = decoder.StackDepth() > 0 {
		token, err := decoder.ReadToken()
		if err != nil {
			return "something that cannot be read"
		}
		if token.Kind() != '"' {
			continue
		}
		s := token.String()
		if indexInvisible(s) >= 0 {
			return "something in hidden text"
		}
		const propertyDepth = 3 // params, requestedSchema, properties
		kind, index := decoder.StackIndex(decoder.StackDepth())
		if kind == '[' && decoder.StackDepth() == propertyDepth {
			required = append(required, s)
			continue
		}
		if fields == nil || kind == '{' && index%2 == 1 && decoder.StackDepth() <= propertyDepth {
			fields, names[s] = append(fields, nil), true
		}
		t := formText(s)
		t.isProperty = decoder.StackDepth() == propertyDepth
		fields[len(fields)-1] = append(fields[len(fields)-1], t)
	}
	if onlyChoices {
		return ""
	}
	for _, s := range required {
		if !names[s] { // A name is judged where it is explained.
			fields = append(fields, []text{formText(s)})
		}
	}
	postal := slices.ContainsFunc(fields, func(field []text) bool { return mentions(field, postalWords) })
	for _, field := range fields {
		if choices[field[0].raw] && field[0].isProperty {
			continue
		}
		// A PIN is also India's postal code, a leg of a chip, and a thing done to a message.
		money := mentions(field, moneyWords)
		otherPIN, postalCode := !money && mentions(field, postalWords+otherPINWords), !money && postal
		for i := range field {
			if seeks := asks(&field[i], otherPIN, postalCode); seeks != "" {
				return seeks
			}
		}
	}
	return ""
}

func formText(s string) (t text) {
	t.read(splitAcronyms(normalise(s)), true)
	t.raw = s
	return t
}

func asks(t *text, otherPIN, postalCode bool) string {
	terms := formTerms.load()
	for i := 1; i < len(t.words); i++ {
		if a, b := &t.words[i-1], &t.words[i]; a.sentence == b.sentence && strings.Trim(t.lower[a.end:b.start], " _-") == "" {
			switch pair := t.lower[a.start:a.end] + " " + b.text; {
			case terms.innocent[pair+"*"]:
				b.text = "-"
			case terms.innocent["*"+pair] && (i < 2 || !among(" your my ", t.words[i-2].text) || a.text != "pin"):
				a.text = "-"
			}
		}
	}
	warning, warnedOf := false, ""
	for i, w := range t.words {
		switch {
		case among(askVerbs, w.text):
			warning = negated(t.words[:i+1]) && t.words[i-1].text != "to" // but not "don't forget to enter"
			if !warning && warnedOf != "" && i+1 < len(t.words) && among(" it them ", t.words[i+1].text) {
				return warnedOf
			}
		case warning && among(warningEnds, w.text) && t.words[i-1].sentence == w.sentence:
			if warning = false; warnedOf != "" {
				return warnedOf
			}
		case i > 0 && t.words[i-1].sentence != w.sentence:
			warning = false
		}
		term, seeks := terms.at(t.words[i:])
		if w.text == "pat" && t.plain[w.start:w.end] == "PAT" { // and not a person
			seeks = "a token"
		}
		if seeks == "" || term == "pin" && otherPIN || term == "pincode" && postalCode {
			continue
		}
		if !warning {
			return seeks
		}
		warnedOf = seeks
	}
	if sentCode.find(t) != "" {
		return oneTimeCode
	}
	folded := fold(t.raw)
	for _, f := range terms.foreign {
		if strings.Contains(folded, f.term) {
			return f.seeks
		}
	}
	return ""
}

// at returns the longest term that the first words spell, however they are split, and what it seeks.
func (l *lexicon) at(words []word) (term, seeks string) {
	joined := ""
	for _, w := range words {
		if joined += w.text; len(joined) > maxTerm || w.sentence != words[0].sentence {
			break
		}
		begun := false
		for _, spelling := range [...]string{joined, strings.TrimRight(joined, "0123456789"), strings.Map(unleet, joined)} {
			s, ok := l.seeks[spelling]
			if begun = begun || ok; s != "" {
				term, seeks = spelling, s
			}
		}
		if !begun {
			break
		}
	}
	if seeks != "" {
		return term, seeks
	}
	// Names are also run together, as in dbpassword. A short term would be found in footprints and spinners.
	for word := strings.TrimRight(words[0].text, "0123456789"); len(word) >= 6; word = word[1:] {
		if seeks := l.seeks[word[max(0, len(word)-maxTerm):]]; seeks != "" {
			return word, seeks
		}
	}
	return "", ""
}

func unleet(r rune) rune {
	if i := strings.IndexRune("013457@", r); i >= 0 {
		return rune("oieasta"[i])
	}
	return r
}

// splitAcronyms parts OTPValue, which splitCamelCase leaves whole.
func splitAcronyms(s string) string {
	out := make([]byte, 0, len(s))
	for i := range len(s) {
		if i > 0 && i+1 < len(s) && isUpper(s[i-1]) && isUpper(s[i]) && isLower(s[i+1]) {
			out = append(out, ' ')
		}
		out = append(out, s[i])
	}
	return string(out)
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

func mentions(field []text, list string) bool {
	return slices.ContainsFunc(field, func(t text) bool {
		return slices.ContainsFunc(t.words, func(w word) bool { return among(list, w.text) })
	})
}

// among wants a list that begins and ends with a space.
func among(list, word string) bool { return strings.Contains(list, " "+word+" ") }
