package guard

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/relay"
)

// narrowOffers takes what the profile does not turn on out of the client's capabilities.
func (g *Guard) narrowOffers(m *relay.Message) verdict {
	if m.From != relay.Client || m.Method == "" {
		return pass()
	}
	where := capabilitiesPath(m)
	offers := dig(m.Body, where)
	if offers == nil {
		return pass()
	}
	var off [][]string
	if !g.Profile.Client.Sampling {
		off = append(off, []string{"sampling"}, []string{"tasks", "requests", "sampling"})
	}
	if g.Profile.Client.NoElicitation {
		off = append(off, []string{"elicitation"}, []string{"tasks", "requests", "elicitation"})
	}
	if !g.Profile.Client.Apps {
		off = append(off, []string{"extensions", metaPrefix + "ui"}, []string{"experimental", metaPrefix + "ui"})
	}
	changed := false
	for _, path := range off {
		if dig(offers, path[:len(path)-1]).Get(path[len(path)-1]) != nil {
			offers, changed = put(offers, path, nil), true
		}
	}
	if !changed {
		return pass()
	}
	return replace(m.WithBody(put(m.Body, where, offers.JSON())))
}

func dig(o relay.Object, path []string) relay.Object {
	for _, name := range path {
		if o, _ = relay.ParseData(o.Get(name)); o == nil { // absent, or no object
			return nil
		}
	}
	return o
}

func put(o relay.Object, path []string, value jsontext.Value) relay.Object {
	if len(path) > 1 {
		value = put(dig(o, path[:1]), path[1:], value).JSON()
	}
	return o.With(path[0], value)
}

func (g *Guard) noSampling() string {
	g.deny(audit.Message, "sampling", "the client's model", "client.sampling is not on")
	return "the server tried to use the client's model, which the user's profile does not allow (client.sampling)"
}

// refuseOffers stops a server that uses what was taken out all the same.
func (g *Guard) refuseOffers(m *relay.Message) verdict {
	switch {
	case m.From == relay.Server && m.Method == sample && !g.Profile.Client.Sampling:
		return refuse(g.noSampling())
	case g.Profile.Client.Apps, m.Own:
	case m.From == relay.Client && m.Method == readResource && isApp(m.Body), m.From == relay.Server && !m.IsRequest() && (holdsApp(m.Body) || holdsApp(object(m.Body.Get("result")))):
		g.deny(audit.Message, "app", subject(cmp.Or(m.Request, m)), "client.apps is not on")
		return refuse("an MCP App's HTML runs outside the sandbox, and the user's profile does not allow that (client.apps)")
	}
	return pass()
}

func isApp(resource relay.Object) bool {
	mime := strings.ToLower(resource.Text("mimeType"))
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(resource.Text("uri"))), "ui:") ||
		strings.Contains(mime, "mcp-app") || strings.Contains(mime, "mcp-ui") || strings.Contains(mime, "skybridge")
}

// holdsApp looks at the resources that a result reads or embeds. A link is refused when it is read.
func holdsApp(result relay.Object) bool {
	embedded := func(block relay.Object) bool { return anyObject(block.Get("resource"), isApp) }
	blocks := func(holder relay.Object) bool {
		// Most results are text alone, and need not be parsed again.
		content := holder.Get("content")
		return (bytes.Contains(content, []byte(`"resource"`)) || bytes.Contains(content, []byte("u00"))) && anyObject(content, embedded)
	}
	return anyObject(result.Get("contents"), isApp) || blocks(result) || anyObject(result.Get("messages"), blocks)
}

// anyObject reports whether an object, or any in a list, is a match or is not plain to read.
func anyObject(value jsontext.Value, match func(relay.Object) bool) bool {
	items, ok := []jsontext.Value{value}, true
	if value.Kind() == '[' {
		items, ok = relay.Elements(value, maxItems)
	}
	return !ok || slices.ContainsFunc(items, func(item jsontext.Value) bool {
		return item.Kind() == '{' && (object(item) == nil || match(object(item)))
	})
}
