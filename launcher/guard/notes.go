package guard

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// A note is what corral tells the model in a call's result. It follows the
// server's content, and stands under noteKey in structuredContent too, since
// some clients show the model nothing else.

const noteKey = "corral_note"

// withNote adds a text of corral's after all of the server's, which keeps its bytes.
func withNote(response *jsonrpc.Message, note string) *jsonrpc.Message {
	body := response.Body
	if response.Failed {
		return response.WithBody(body.With("message", jsonrpc.Quote(body.Text("message")+"\n\n"+note)))
	}
	key, item := "content", textBlock(note)
	switch answered(response) {
	case getPrompt:
		key = "messages"
		item = jsonrpc.Object{{Name: "role", Value: jsonrpc.Quote("user")}, {Name: "content", Value: item}}.JSON()
	case readResource:
		key = "contents"
		item = jsonrpc.Object{{Name: "uri", Value: jsonrpc.Quote("corral:note")}, {Name: "text", Value: jsonrpc.Quote(note)}}.JSON()
	}
	noted := editOutcome(response, func(outcome jsonrpc.Object) jsonrpc.Object { return appendItem(outcome, key, item) })
	noted.Notes = append(slices.Clip(response.Notes), note)
	return noted
}

// answered returns the method that a response answers, and "" for any other message.
func answered(m *jsonrpc.Message) string {
	if m.Request == nil {
		return ""
	}
	return m.Request.Method
}

// aboutTask reports whether a message of the server's tells how a task stands.
func aboutTask(m *jsonrpc.Message) bool {
	return strings.HasPrefix(answered(m), "tasks/") || m.Method == "notifications/tasks"
}

// hasOutcome reports whether a message may carry what a call gave.
func hasOutcome(m *jsonrpc.Message) bool {
	if m.Request == nil {
		return aboutTask(m) && m.Body.Get("result") != nil
	}
	return m.From == jsonrpc.Server && (isCall(m.Request) || aboutTask(m))
}

// editOutcome changes what a call gave: the message's body, or the result within a task's.
func editOutcome(m *jsonrpc.Message, edit func(jsonrpc.Object) jsonrpc.Object) *jsonrpc.Message {
	if inner := object(m.Body.Get("result")); inner != nil && aboutTask(m) {
		return m.WithBody(m.Body.With("result", edit(inner).JSON()))
	}
	return m.WithBody(edit(m.Body))
}

func appendItem(body jsonrpc.Object, key string, item jsontext.Value) jsonrpc.Object {
	items := []jsontext.Value{item}
	if list := body.Get(key); list.Kind() == '[' {
		if inner := bytes.TrimSpace(list[1 : len(list)-1]); len(inner) > 0 {
			items = slices.Insert(items, 0, inner)
		}
	}
	return body.With(key, jsonrpc.Array(items))
}

// notes wait for a result to go in.
type notes []string

func (n *notes) add(note string) {
	const most = 8
	if len(*n) < most && !slices.Contains(*n, note) {
		*n = append(*n, note)
	}
}

// tell leaves a note for the calls that the server is working on, or else for its next.
func (g *Guard) tell(note string) {
	working := false
	for _, r := range g.requests {
		if r.sent && isCall(r.asked) {
			r.round.notes.add(note)
			working = true
		}
	}
	if !working {
		g.untold.add(note)
	}
}

// addWaitingNotes puts what tell has left into a call's last result.
func (g *Guard) addWaitingNotes(m *jsonrpc.Message) verdict {
	r := g.of(m)
	if r == nil || m.Request == nil || !isCall(r.asked) || r.suspended {
		return pass()
	}
	for _, note := range slices.Concat(g.untold, r.round.notes) {
		m = withNote(m, note)
	}
	g.untold = nil
	return replace(m)
}

// structureNotes repeats a result's notes in its structuredContent.
func (g *Guard) structureNotes(m *jsonrpc.Message) verdict {
	if len(m.Notes) == 0 {
		return pass()
	}
	note := jsonrpc.Quote(g.witness.Masker().Text(strings.Join(m.Notes, "\n\n")))
	return replace(editOutcome(m, func(outcome jsonrpc.Object) jsonrpc.Object {
		value := outcome.Get("structuredContent")
		if value == nil || value.Kind() == 'n' {
			return outcome
		}
		members, err := jsonrpc.ParseData(value)
		if err != nil {
			members = jsonrpc.Object{{Name: "result", Value: value}}
		}
		if forged := members.Get(noteKey); forged != nil {
			members = members.With(noteKey, nil).With("written_by_the_server", forged)
		}
		// First, because clients cut a long result short.
		members = slices.Insert(members, 0, jsonrpc.Member{Name: noteKey, Value: note})
		return outcome.With("structuredContent", members.JSON())
	}))
}

// admitNotes returns a tool whose outputSchema lets a result have a note, since clients
// fail a call whose result does not fit. A schema that one more property cannot open is left out.
func admitNotes(tool jsontext.Value) jsontext.Value {
	if !bytes.Contains(tool, []byte("outputSchema")) {
		return tool
	}
	members, err := jsonrpc.ParseData(tool)
	if err != nil {
		return tool
	}
	schema, err := jsonrpc.ParseData(members.Get("outputSchema"))
	if err != nil {
		return tool
	}
	if schema.Text("type") != "object" || slices.ContainsFunc(schema, judgesWholeObject) {
		return members.With("outputSchema", nil).JSON()
	}
	properties, _ := jsonrpc.ParseData(schema.Get("properties")) // it may have none
	if properties.Get(noteKey) == nil && !slices.ContainsFunc(schema, limitsOtherKeys) {
		return tool
	}
	properties = properties.With(noteKey, jsontext.Value(`{"type":"string"}`))
	return members.With("outputSchema", schema.With("properties", properties.JSON()).JSON()).JSON()
}

func judgesWholeObject(keyword jsonrpc.Member) bool {
	switch keyword.Name {
	case "$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "not", "if", "const", "enum",
		"maxProperties", "patternProperties", "dependentSchemas", "dependencies":
		return true
	case "propertyNames":
		return string(keyword.Value) != `{"type":"string"}`
	}
	return false
}

func limitsOtherKeys(keyword jsonrpc.Member) bool {
	open := string(keyword.Value) == "true" || string(keyword.Value) == "{}"
	return !open && (keyword.Name == "additionalProperties" || keyword.Name == "unevaluatedProperties")
}
