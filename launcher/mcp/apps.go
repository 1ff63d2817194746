package mcp

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// An app is a resource whose HTML the client runs.

// ReadsApp reports whether a request reads an app.
func ReadsApp(request *jsonrpc.Message) bool {
	return request.Method == ReadResource && slices.ContainsFunc(request.Body, marksApp)
}

// WithoutApps takes the apps out of a result, or out of a task's, and reports whether it had any. A link to one stays.
func WithoutApps(m *jsonrpc.Message) (rest *jsonrpc.Message, removed bool) {
	body, removed := withoutApps(m.Body)
	if inner, found := withoutApps(object(body.Get("result"))); found {
		body = body.With("result", inner.JSON())
		removed = true
	}
	if !removed {
		return m, false
	}
	return m.WithBody(body), true
}

func withoutApps(result jsonrpc.Object) (rest jsonrpc.Object, removed bool) {
	for _, list := range [...]struct {
		key  string
		path []string // from an item to its resource
	}{
		{"contents", nil},
		{"content", []string{"resource"}},
		{"messages", []string{"content", "resource"}},
	} {
		value := result.Get(list.key)
		if list.path != nil && !mayEmbedResource(value) {
			continue
		}
		all := items(value)
		kept := slices.DeleteFunc(slices.Clone(all), func(item jsontext.Value) bool { return holdsApp(item, list.path) })
		if len(kept) < len(all) {
			result = result.With(list.key, jsonrpc.Array(kept))
			removed = true
		}
	}
	return result, removed
}

// mayEmbedResource spares most results, which are text alone, from being parsed again. An escape could spell the word.
func mayEmbedResource(list jsontext.Value) bool {
	return bytes.Contains(list, []byte(`"resource"`)) || bytes.Contains(list, []byte("u00"))
}

// items returns a list's values, or the value itself if it is no list.
func items(value jsontext.Value) []jsontext.Value {
	if values, ok := jsonrpc.Elements(value, len(value)); ok {
		return values
	}
	return []jsontext.Value{value}
}

// holdsApp matches keys in any case, as the loosest client does.
func holdsApp(value jsontext.Value, path []string) bool {
	if value.Kind() != '{' {
		return false
	}
	members, err := jsonrpc.ParseData(value)
	if err != nil {
		return true
	}
	if len(path) == 0 {
		return slices.ContainsFunc(members, marksApp)
	}
	return slices.ContainsFunc(members, func(m jsonrpc.Member) bool {
		return strings.EqualFold(m.Name, path[0]) &&
			slices.ContainsFunc(items(m.Value), func(item jsontext.Value) bool { return holdsApp(item, path[1:]) })
	})
}

func marksApp(m jsonrpc.Member) bool {
	switch {
	case strings.EqualFold(m.Name, "uri"):
		return strings.HasPrefix(strings.ToLower(strings.TrimSpace(jsonrpc.Unquote(m.Value))), "ui:")
	case strings.EqualFold(m.Name, "mimeType"):
		mime := strings.ToLower(jsonrpc.Unquote(m.Value))
		return strings.Contains(mime, "mcp-app") || strings.Contains(mime, "mcp-ui") || strings.Contains(mime, "skybridge")
	}
	return false
}
