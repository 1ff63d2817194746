package scan

import (
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A property is one field of a form, as far as it limits the answer.
type property struct {
	Type  string           `json:"type"`
	Enum  []jsontext.Value `json:"enum"`
	OneOf []option         `json:"oneOf"`
	AnyOf []option         `json:"anyOf"`
	Items *property        `json:"items"`
}

type option struct {
	Const jsontext.Value `json:"const"`
}

// choiceFields names the fields of a form into which nothing can be typed, and reports whether it has no others.
func choiceFields(params jsontext.Value) (names map[string]bool, only bool) {
	var form struct {
		Schema struct {
			Properties map[string]property `json:"properties"`
		} `json:"requestedSchema"`
	}
	if json.Unmarshal(params, &form) != nil {
		return nil, false
	}
	names = map[string]bool{}
	for name, p := range form.Schema.Properties {
		if p.isChoice() {
			names[name] = true
		}
	}
	return names, len(names) == len(form.Schema.Properties)
}

func (p property) isChoice() bool {
	if p.Type == "boolean" {
		return true
	}
	if p.Type == "array" {
		return p.Items != nil && p.Items.isChoice()
	}
	values := p.Enum
	for _, o := range slices.Concat(p.OneOf, p.AnyOf) {
		if o.Const == nil {
			return false
		}
		values = append(values, o.Const)
	}
	// A choice among all the digits or letters is a keyboard.
	const keyboard = 10
	keys := 0
	for _, value := range values {
		if oneCharacter := utf8.RuneCount(value) <= len(`"0"`); oneCharacter {
			keys++
		}
	}
	return len(values) > 0 && keys < keyboard
}
