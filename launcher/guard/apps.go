package guard

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
)

const noApps = "an MCP App's HTML runs outside the sandbox, and the user's profile does not allow that (client.apps)"

// removeApps refuses to read an MCP App, and takes any out of a result, whose rest stays.
func (g *Guard) removeApps(m *jsonrpc.Message) verdict {
	if g.Profile.Client.Apps || m.Own {
		return pass()
	}
	log := func() { g.deny(audit.Message, "app", subject(cmp.Or(m.Request, m)), "client.apps is not on") }
	if m.From == jsonrpc.Client && m.Method == readResource && slices.ContainsFunc(m.Body, marksApp) {
		log()
		return refuse(noApps)
	}
	if m.From == jsonrpc.Client || m.IsRequest() {
		return pass()
	}
	body, removed := withoutApps(m.Body)
	if inner, found := withoutApps(object(body.Get("result"))); found {
		body = body.With("result", inner.JSON())
		removed = true
	}
	if !removed {
		return pass()
	}
	log()
	m = m.WithBody(body)
	if hasOutcome(m) {
		m = withNote(m, "corral left a block out of this result, since "+noApps+". The call itself went through.")
	}
	return replace(m)
}

// withoutApps looks at the resources that a result reads or embeds. A link is refused when it is read.
func withoutApps(result jsonrpc.Object) (rest jsonrpc.Object, removed bool) {
	for _, list := range [...]struct {
		key  string
		path []string // from an item to its resource
	}{
		{"contents", nil}, {"content", []string{"resource"}}, {"messages", []string{"content", "resource"}},
	} {
		value := result.Get(list.key)
		// Most results are text alone, and need not be parsed again.
		if list.path != nil && !bytes.Contains(value, []byte(`"resource"`)) && !bytes.Contains(value, []byte("u00")) {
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
