package guard

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/relay"
)

// The requests that have the server act for the model.
const (
	callTool     = "tools/call"
	getPrompt    = "prompts/get"
	readResource = "resources/read"
)

func isCall(m *relay.Message) bool {
	return m.Method == callTool || m.Method == getPrompt || m.Method == readResource
}

// subject names the tool, prompt or resource of a call.
func subject(m *relay.Message) string {
	if m.Method == readResource {
		return m.Body.Text("uri")
	}
	return cmp.Or(m.Body.Text("name"), m.Method)
}

func failed(response *relay.Message) bool {
	return response.Failed || string(response.Body.Get("isError")) == "true"
}

func textBlock(text string) jsontext.Value {
	return relay.Object{{Name: "type", Value: relay.Quote("text")}, {Name: "text", Value: relay.Quote(text)}}.JSON()
}
