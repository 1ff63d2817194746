package guard

import (
	"bytes"
	"cmp"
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
	where := capabilitiesPath(m)
	offers := dig(m.Body, where)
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
	case m.From == relay.Client && m.Method == readResource && isApp(m.Body), m.From == relay.Server && m.Request != nil && holdsApp(m.Body):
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

// holdsApp looks at the resources that a result reads or embeds.
func holdsApp(result relay.Object) bool {
	if inner := result.Get("result"); inner != nil { // a task's
		result = object(inner)
	}
	list := result.Get("contents")
	// Most results are text alone, and need not be parsed again.
	if content := result.Get("content"); list == nil && (bytes.Contains(content, []byte(`"resource"`)) || bytes.Contains(content, []byte(`\u00`))) {
		list = content
	}
	if list.Kind() != '[' {
		return false
	}
	items, ok := relay.Elements(list, maxItems)
	for _, item := range items {
		resource, err := relay.ParseObject(item)
		if embedded := resource.Get("resource"); embedded != nil {
			resource, err = relay.ParseObject(embedded)
		} else if result.Get("contents") == nil {
			continue // a link is refused when it is read
		}
		if err != nil || isApp(resource) {
			return true
		}
	}
	return !ok
}
