package scan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// propertyDepth is that of the names of a form's properties: params, requestedSchema, properties.
const propertyDepth = 3

// A field is a key of a form with the strings beneath it. A property's name and schema explain each other.
type field struct {
	texts      []text
	isProperty bool // the first text is a property's name
}

func (f field) name() string { return f.texts[0].raw }

func (f field) mentions(list string) bool {
	return slices.ContainsFunc(f.texts, func(t text) bool {
		return slices.ContainsFunc(t.words, func(w word) bool { return among(list, w.text) })
	})
}

// Form returns the kind of credential that an elicitation form seeks, such as "a password", or "".
// It reads every string and key of the form's params. A yes or no, or a fixed choice, gives nothing
// away whatever its words.
func Form(params jsontext.Value) (seeks string) {
	fields, unreadable := readFields(params)
	if unreadable != "" {
		return unreadable
	}
	choices, onlyChoices := choiceFields(params)
	if onlyChoices {
		return ""
	}
	hasAddress := slices.ContainsFunc(fields, func(f field) bool { return f.mentions(postalWords) })
	for _, f := range fields {
		if f.isProperty && choices[f.name()] {
			continue
		}
		// A PIN is also India's postal code, a leg of a chip, and a thing done to a message.
		var excused []string
		if !f.mentions(moneyWords) {
			if f.mentions(postalWords + otherPINWords) {
				excused = append(excused, "pin")
			}
			if hasAddress {
				excused = append(excused, "pincode")
			}
		}
		for i := range f.texts {
			if seeks := asks(&f.texts[i], excused); seeks != "" {
				return seeks
			}
		}
	}
	return ""
}

// readFields sorts every string and key of a form into fields, or says why it cannot be judged.
func readFields(params jsontext.Value) (fields []field, unreadable string) {
	var required []string
	names := map[string]bool{}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(params), jsontext.AllowInvalidUTF8(true))
	for more := true; more; more = decoder.StackDepth() > 0 {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, "something that cannot be read"
		}
		if token.Kind() != '"' {
			continue
		}
		s := token.String()
		if indexInvisible(s) >= 0 {
			return nil, "something in hidden text"
		}
		depth := decoder.StackDepth()
		if container, _ := decoder.StackIndex(depth); container == '[' && depth == propertyDepth {
			required = append(required, s)
			continue
		}
		startsField := readKey(decoder) && depth <= propertyDepth
		if startsField || len(fields) == 0 {
			fields = append(fields, field{isProperty: depth == propertyDepth})
			names[s] = true
		}
		last := &fields[len(fields)-1]
		last.texts = append(last.texts, formText(s))
	}
	for _, s := range required {
		if !names[s] { // A name is judged where it is explained.
			fields = append(fields, field{texts: []text{formText(s)}})
		}
	}
	return fields, ""
}

func formText(s string) (t text) {
	t.read(splitAcronyms(normalise(s)), true)
	t.raw = s
	return t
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

// among wants a list that begins and ends with a space.
func among(list, word string) bool { return strings.Contains(list, " "+word+" ") }
