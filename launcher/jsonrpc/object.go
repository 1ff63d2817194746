package jsonrpc

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// An Object is a JSON object's members in order, each with its original bytes.
// Its methods never change the receiver.
type Object []Member

// A Member is one name and value.
type Member struct {
	Name  string
	Value jsontext.Value
}

// protocolKeys steer a client or a server. Some parsers match keys without
// regard to case, so another spelling of one could carry a second meaning.
var protocolKeys = [...]string{
	"jsonrpc", "id", "method", "params", "result", "error", "code", "message", "data", "_meta",
	"name", "arguments", "uri", "cursor", "nextCursor", "requestId", "progressToken",
	"capabilities", "instructions", "serverInfo", "protocolVersion", "tools", "prompts",
	"content", "contents", "messages", "structuredContent", "isError", "ttlMs", "cacheScope",
	"resultType", "inputRequests", "inputResponses", "requestState", "task", "taskId",
	"mode", "url", "requestedSchema", "elicitations", "mimeType", "action",
}

// maxMembers is the most that one protocol object may have.
const maxMembers = 10000

// newDecoder refuses duplicate names at any depth, and tolerates lone surrogates.
func newDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
}

// ParseObject reads an object of the protocol, refusing what two parsers could read differently.
func ParseObject(value jsontext.Value) (Object, error) {
	d := newDecoder(value)
	return readObject(d, value, protocolKeys[:], nil)
}

// ParseData reads an object whose keys are not the protocol's, such as a call's arguments.
func ParseData(value jsontext.Value) (Object, error) {
	if value.Kind() != '{' {
		return nil, errNotObject
	}
	d := newDecoder(value)
	return readObject(d, value, nil, nil)
}

var errNotObject = errors.New("not a JSON object")

// readObject reads the object that comes next in text. If descend is not nil,
// it may read a member's value itself, and says whether it did.
func readObject(d *jsontext.Decoder, text []byte, keys []string, descend func(name string) (bool, error)) (Object, error) {
	if token, err := d.ReadToken(); err != nil || token.Kind() != '{' {
		return nil, errors.Join(errNotObject, err)
	}
	object := make(Object, 0, 4)
	for d.PeekKind() != '}' {
		token, err := d.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		length := utf8.RuneCountInString(name)
		for _, key := range keys {
			if length == len(key) && name != key && strings.EqualFold(name, key) {
				return nil, fmt.Errorf("a key differs from %q only in case", key)
			}
		}
		start, done := d.InputOffset(), false
		if descend != nil {
			done, err = descend(name)
		}
		if !done && err == nil {
			_, err = d.ReadValue()
		}
		if err != nil {
			return nil, err
		}
		object = append(object, Member{name, bytes.TrimLeft(text[start:d.InputOffset()], ": \t\r\n")})
		if len(object) > maxMembers {
			return nil, fmt.Errorf("an object has more than %d members", maxMembers)
		}
	}
	_, err := d.ReadToken()
	return object, err
}

// Elements returns the values of an array of at most limit, and false for anything else.
func Elements(array jsontext.Value, limit int) (values []jsontext.Value, ok bool) {
	if array.Kind() != '[' {
		return nil, false
	}
	d := newDecoder(array)
	if token, err := d.ReadToken(); err != nil || token.Kind() != '[' {
		return nil, false
	}
	for d.PeekKind() != ']' {
		start := d.InputOffset()
		if _, err := d.ReadValue(); err != nil || len(values) == limit {
			return nil, false
		}
		values = append(values, slices.Clip(bytes.TrimLeft(array[start:d.InputOffset()], ", \t\r\n")))
	}
	_, err := d.ReadToken()
	return values, err == nil && len(bytes.TrimSpace(array[d.InputOffset():])) == 0
}

// Get returns a member's value, or nil.
func (o Object) Get(name string) jsontext.Value {
	for _, m := range o {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// Text returns a member that is a string, or "".
func (o Object) Text(name string) string { return Unquote(o.Get(name)) }

// With returns the object with a member set, or without it if value is nil.
func (o Object) With(name string, value jsontext.Value) Object {
	i := slices.IndexFunc(o, func(m Member) bool { return m.Name == name })
	switch {
	case i < 0 && value == nil:
		return o
	case i < 0:
		return append(slices.Clip(o), Member{name, value})
	case value == nil:
		return slices.Concat(o[:i], o[i+1:])
	}
	o = slices.Clone(o)
	o[i].Value = value
	return o
}

// JSON returns the object as text.
func (o Object) JSON() jsontext.Value {
	size := len("{}\n")
	for _, m := range o {
		size += len(m.Name) + len(m.Value) + len(`"":,`)
	}
	text := append(make([]byte, 0, size), '{')
	for i, m := range o {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, Quote(m.Name)...), ':'), m.Value...)
	}
	return append(text, '}')
}

// Array returns the values as a JSON array.
func Array(values []jsontext.Value) jsontext.Value {
	text := []byte{'['}
	for i, value := range values {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, value...)
	}
	return append(text, ']')
}

// Quote returns s as a JSON string.
func Quote(s string) jsontext.Value {
	text, _ := jsontext.AppendQuote(nil, s) // bad UTF-8 is replaced
	return text
}

// Unquote returns the text of a JSON string, and "" for any other value.
func Unquote(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, value) // bad UTF-8 is replaced
	return string(text)
}

// Values returns the values of the members, in order.
func (o Object) Values() []jsontext.Value {
	values := make([]jsontext.Value, len(o))
	for i, member := range o {
		values[i] = member.Value
	}
	return values
}
