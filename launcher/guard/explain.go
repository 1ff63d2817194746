package guard

import (
	"corral/launcher/denials"
	"corral/launcher/relay"
)

// A call is a tool call, resource read or prompt that is in flight.
type call struct {
	span *denials.Span
}

// track ties denials to the calls in flight.
func (g *Guard) track(m *relay.Message) verdict {
	switch {
	case m.From != relay.Client:
	case m.IsRequest() && isCall(m):
		if g.calls == nil {
			g.calls = map[string]*call{}
		}
		g.calls[relay.Key(m.ID)] = &call{span: g.Journal.Begin(subject(m))}
	case m.Method == relay.Cancelled:
		if id := relay.Key(m.Body.Get("requestId")); g.calls[id] != nil {
			g.Journal.End(g.calls[id].span)
			delete(g.calls, id)
		}
	}
	return pass()
}

// explain tells the model, and through it the user, when the sandbox is why a
// call failed, or why a file is not where the server says.
func (g *Guard) explain(m *relay.Message) verdict {
	c := g.calls[relay.Key(m.ID)]
	if m.From != relay.Server || m.Request == nil || c == nil {
		return pass()
	}
	delete(g.calls, relay.Key(m.ID))
	g.Flush(failed(m))
	blocked, strays := g.Journal.End(c.span)
	if failed(m) && blocked != "" {
		m = withNote(m, blocked)
	}
	if strays != "" {
		m = withNote(m, strays)
	}
	return replace(m)
}
