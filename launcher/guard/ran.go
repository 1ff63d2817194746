package guard

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// A model repeats a call that it takes to have failed, and the order is placed twice.

const (
	mayHaveRun = "The server had received this call, and may have carried it out. Check before you repeat it."
	didRun     = "The server carried out this call, so do not repeat it. Only its answer is withheld."
)

// withheld is what the client gets in place of a response that may not pass.
func withheld(response *jsonrpc.Message, reason string) *jsonrpc.Message {
	request := response.Request
	if response.From != jsonrpc.Server || response.Own || request.Method != callTool {
		return refusal(request, reason)
	}
	unfinished := response.Body.Get("inputRequests") != nil || response.Body.Get("requestState") != nil
	if failed(response) || unfinished {
		return refusal(request, reason)
	}
	m := refusal(request, reason+"\n\n"+didRun)
	// Clients reject a success that lacks the structuredContent which its tool promises.
	if m.Failed || response.Body.Get("structuredContent") != nil {
		return m
	}
	return m.WithBody(m.Body.With("isError", jsontext.Value("false")))
}

// admitDoubt says so when the relay fails a call whose fate it does not know.
func (g *Guard) admitDoubt(m *jsonrpc.Message) verdict {
	r := g.of(m)
	if r == nil || !m.Own || !m.Failed || !r.sent || r.refusal != "" || r.asked.Method != callTool {
		return pass()
	}
	return replace(withNote(m, mayHaveRun))
}
