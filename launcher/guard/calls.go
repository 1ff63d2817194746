package guard

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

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

// withNote adds a text of corral's after all of the server's, which keeps its bytes.
func withNote(response *relay.Message, note string) *relay.Message {
	body := response.Body
	if response.Failed {
		return response.WithBody(body.With("message", relay.Quote(body.Text("message")+"\n\n"+note)))
	}
	method := response.Request.Method
	if inner := object(body.Get("result")); inner != nil && strings.HasPrefix(method, "tasks/") {
		return response.WithBody(body.With("result", appendItem(inner, "content", textBlock(note)).JSON()))
	}
	key, item := "content", textBlock(note)
	switch method {
	case getPrompt:
		key, item = "messages", relay.Object{{Name: "role", Value: relay.Quote("user")}, {Name: "content", Value: item}}.JSON()
	case readResource:
		key, item = "contents", relay.Object{{Name: "uri", Value: relay.Quote("corral:note")}, {Name: "text", Value: relay.Quote(note)}}.JSON()
	}
	return response.WithBody(appendItem(body, key, item))
}

func appendItem(body relay.Object, key string, item jsontext.Value) relay.Object {
	items := []jsontext.Value{item}
	if list := body.Get(key); list.Kind() == '[' {
		if inner := bytes.TrimSpace(list[1 : len(list)-1]); len(inner) > 0 {
			items = slices.Insert(items, 0, inner)
		}
	}
	return body.With(key, relay.Array(items))
}
