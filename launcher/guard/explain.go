package guard

import (
	"corral/launcher/denials"
	"corral/launcher/jsonrpc"
)

// explain ties denials to the calls in flight. It tells the model, and through it the user,
// whenever the sandbox may be why a call failed, or why its answer is not what it would be outside.
func (g *Guard) explain(m *jsonrpc.Message) verdict {
	r := g.of(m)
	if r == nil || !isCall(r.asked) {
		return pass()
	}
	if m.IsRequest() {
		r.endWatch = g.witness.Watch(subject(m))
		r.stops = append(r.stops, func() {
			if r.endWatch != nil {
				r.endWatch(nil)
			}
		})
		return pass()
	}
	if r.endWatch == nil { // it never reached the server
		return pass()
	}
	call := answeredCall(r.asked, m)
	for _, note := range r.endWatch(&call) {
		m = withNote(m, note)
	}
	r.endWatch = nil
	return replace(m)
}

func answeredCall(asked, response *jsonrpc.Message) denials.Call {
	if asked.Method == readResource {
		arguments := jsonrpc.Object{{Name: "uri", Value: jsonrpc.Quote(subject(asked))}}
		return denials.NewCall(readResource, arguments.JSON(), response.Bytes(), failed(response))
	}
	return denials.NewCall(subject(asked), asked.Body.Get("arguments"), response.Bytes(), failed(response))
}
