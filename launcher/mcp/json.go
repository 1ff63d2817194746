package mcp

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// object returns a value's members, and none for anything that is not a plain protocol object.
func object(value jsontext.Value) jsonrpc.Object {
	if value.Kind() != '{' {
		return nil
	}
	members, _ := jsonrpc.ParseObject(value)
	return members
}

// given returns nil for null, which the protocol treats as absent.
func given(value jsontext.Value) jsontext.Value {
	if value.Kind() == 'n' {
		return nil
	}
	return value
}

func isTrue(value jsontext.Value) bool { return string(value) == "true" }

func text(name, value string) jsonrpc.Member {
	return jsonrpc.Member{Name: name, Value: jsonrpc.Quote(value)}
}

// dig returns the object at a path, or nil.
func dig(o jsonrpc.Object, path []string) jsonrpc.Object {
	for _, name := range path {
		o, _ = jsonrpc.ParseData(o.Get(name)) // what is no object has no members
	}
	return o
}

// put sets the value at a path, or removes it if value is nil.
func put(o jsonrpc.Object, path []string, value jsontext.Value) jsonrpc.Object {
	if len(path) > 1 {
		value = put(dig(o, path[:1]), path[1:], value).JSON()
	}
	return o.With(path[0], value)
}

func only(o jsonrpc.Object, names ...string) jsonrpc.Object {
	return slices.DeleteFunc(slices.Clone(o), func(m jsonrpc.Member) bool { return !slices.Contains(names, m.Name) })
}

// with returns a message with one member of its body set, or removed if value is nil.
func with(m *jsonrpc.Message, name string, value jsontext.Value) *jsonrpc.Message {
	return m.WithBody(m.Body.With(name, value))
}
