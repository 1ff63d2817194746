package guard

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// The requests that have the server act for the model.
const (
	callTool     = "tools/call"
	getPrompt    = "prompts/get"
	readResource = "resources/read"
)

func isCall(m *jsonrpc.Message) bool {
	return m.Method == callTool || m.Method == getPrompt || m.Method == readResource
}

// subject names the tool, prompt or resource of a call.
func subject(m *jsonrpc.Message) string {
	if m.Method == readResource {
		return m.Body.Text("uri")
	}
	return cmp.Or(m.Body.Text("name"), m.Method)
}

func failed(response *jsonrpc.Message) bool {
	return response.Failed || string(response.Body.Get("isError")) == "true"
}

func textBlock(text string) jsontext.Value {
	return jsonrpc.Object{{Name: "type", Value: jsonrpc.Quote("text")}, {Name: "text", Value: jsonrpc.Quote(text)}}.JSON()
}
