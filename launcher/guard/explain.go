package guard

import (
	"corral/launcher/denials"
	"corral/launcher/relay"
)

// explain ties denials to the calls in flight. It tells the model, and through it the user,
// whenever the sandbox may be why a call failed, or why its answer is not what it would be outside.
func (g *Guard) explain(m *relay.Message) verdict {
	r := g.of(m)
	if r == nil || !isCall(r.asked) {
		return pass()
	}
	if m.IsRequest() {
		g.Sandbox.Stir()
		r.span = g.Journal.Begin(subject(m))
		r.stops = append(r.stops, func() {
			if r.span != nil {
				g.Journal.Abandon(r.span)
			}
		})
		return pass()
	}
	if r.span == nil { // it never reached the server
		return pass()
	}
	call := answeredCall(r.asked, m)
	g.Sandbox.Flush(call.Failed)
	if call.Failed {
		g.Sandbox.Heard(m.Bytes())
	}
	g.Journal.CheckArguments(r.span, call, g.Sandbox)
	for _, note := range g.Journal.End(r.span, call) {
		m = withNote(m, note)
	}
	r.span = nil
	return replace(m)
}

func answeredCall(asked, response *relay.Message) denials.Call {
	if asked.Method == readResource {
		arguments := relay.Object{{Name: "uri", Value: relay.Quote(subject(asked))}}
		return denials.NewCall(readResource, arguments.JSON(), response.Bytes(), failed(response))
	}
	return denials.NewCall(subject(asked), asked.Body.Get("arguments"), response.Bytes(), failed(response))
}
