package mcp

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// A note is what corral tells the model in a call's result. It follows the
// server's content, and stands under noteKey in structuredContent too, since
// some clients show the model nothing else.

const noteKey = "corral_note"

// WithNote adds a text of corral's after all of the server's, which keeps its bytes.
func WithNote(response *jsonrpc.Message, note string) *jsonrpc.Message {
	if response.Failed {
		return with(response, "message", jsonrpc.Quote(ErrorText(response)+"\n\n"+note))
	}
	key, item := noteItem(Answered(response), note)
	noted := editOutcome(response, func(outcome jsonrpc.Object) jsonrpc.Object { return appendItem(outcome, key, item) })
	noted.Notes = append(slices.Clip(response.Notes), note)
	return noted
}

// noteItem returns a note as an item of the list that a method's result has, and the key of that list.
func noteItem(method, note string) (key string, item jsontext.Value) {
	switch method {
	case GetPrompt:
		return "messages", jsonrpc.Object{text("role", "user"), {Name: "content", Value: textBlock(note)}}.JSON()
	case ReadResource:
		return "contents", jsonrpc.Object{text("uri", "corral:note"), text("text", note)}.JSON()
	}
	return "content", textBlock(note)
}

// appendItem does not parse the items that are there, which may be very large.
func appendItem(body jsonrpc.Object, key string, item jsontext.Value) jsonrpc.Object {
	var items []jsontext.Value
	if list := body.Get(key); list.Kind() == '[' {
		if earlier := bytes.TrimSpace(list[1 : len(list)-1]); len(earlier) > 0 {
			items = append(items, earlier)
		}
	}
	return body.With(key, jsonrpc.Array(append(items, item)))
}

// WithStructuredNote puts a note into a result's structured content, if it has any.
func WithStructuredNote(response *jsonrpc.Message, note string) *jsonrpc.Message {
	return editOutcome(response, func(outcome jsonrpc.Object) jsonrpc.Object {
		value := given(outcome.Get("structuredContent"))
		if value == nil {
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
		members = slices.Insert(members, 0, text(noteKey, note))
		return outcome.With("structuredContent", members.JSON())
	})
}

// AdmitNotes returns a tool whose outputSchema lets a result have a note, since clients
// fail a call whose result does not fit. A schema that one more property cannot open is left out.
func AdmitNotes(tool jsontext.Value) jsontext.Value {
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
	aboutOthers := keyword.Name == "additionalProperties" || keyword.Name == "unevaluatedProperties"
	open := isTrue(keyword.Value) || string(keyword.Value) == "{}"
	return aboutOthers && !open
}
