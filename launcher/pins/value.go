package pins

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// A value is a piece of a definition, which can be taken apart. Nil stands for one that is absent.
type value struct {
	name     string // its key, in an object
	kind     jsontext.Kind
	literal  string   // the JSON of what is neither object nor list
	children []*value // members or items
}

// parse reads valid JSON. Were it not, the value would end early.
func parse(text string) *value {
	return readValue(jsontext.NewDecoder(strings.NewReader(text)))
}

func readValue(decoder *jsontext.Decoder) *value {
	v := &value{kind: decoder.PeekKind()}
	if !v.is('{') && !v.is('[') {
		literal, _ := decoder.ReadValue()
		v.literal = string(literal)
		return v
	}
	_, _ = decoder.ReadToken()
	for !atEnd(decoder) {
		name := ""
		if v.is('{') {
			key, _ := decoder.ReadToken()
			name = key.String()
		}
		child := readValue(decoder)
		child.name = name
		v.children = append(v.children, child)
	}
	_, _ = decoder.ReadToken()
	return v
}

func atEnd(decoder *jsontext.Decoder) bool {
	kind := decoder.PeekKind()
	return kind == '}' || kind == ']' || kind == jsontext.KindInvalid
}

func (v *value) is(kind jsontext.Kind) bool { return v != nil && v.kind == kind }

// text returns what a string says, and "" for anything else.
func (v *value) text() string {
	if !v.is('"') {
		return ""
	}
	return jsonrpc.Unquote([]byte(v.literal))
}

// each returns the children of an object or a list, if the value is of that kind.
func (v *value) each(kind jsontext.Kind) []*value {
	if !v.is(kind) {
		return nil
	}
	return v.children
}

func (v *value) get(name string) *value {
	for _, member := range v.each('{') {
		if member.name == name {
			return member
		}
	}
	return nil
}

// take removes a member and returns it, if it is of the kind.
func (v *value) take(name string, kind jsontext.Kind) *value {
	member := v.get(name)
	if !member.is(kind) {
		return nil
	}
	v.remove(name)
	return member
}

// drop removes a member if its JSON is one of those given, and reports whether it was.
func (v *value) drop(name string, known ...string) bool {
	member := v.get(name)
	if member == nil || !slices.Contains(known, member.json()) {
		return false
	}
	v.remove(name)
	return true
}

func (v *value) remove(name string) {
	v.children = slices.DeleteFunc(v.children, func(member *value) bool { return member.name == name })
}

func (v *value) json() string {
	var parts []string
	for _, child := range v.children {
		if v.is('{') {
			parts = append(parts, quote(child.name)+":"+child.json())
		} else {
			parts = append(parts, child.json())
		}
	}
	switch v.kind {
	case '{':
		return "{" + strings.Join(parts, ",") + "}"
	case '[':
		return "[" + strings.Join(parts, ",") + "]"
	}
	return v.literal
}

func quote(text string) string { return string(jsonrpc.Quote(text)) }
