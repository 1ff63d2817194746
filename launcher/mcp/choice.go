package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// A Choice is a field in which the user must pick one of some words. None is picked at first.
type Choice struct {
	Name, Title, Description string
	Options                  []string
}

// WithChoice returns a form of corral's own that ends in a choice, which is then its one required field.
func (e Elicitation) WithChoice(choice Choice) Elicitation {
	var options []jsontext.Value
	for _, option := range choice.Options {
		options = append(options, jsonrpc.Quote(option))
	}
	field := jsonrpc.Object{
		text("type", "string"),
		text("title", choice.Title),
		text("description", choice.Description),
		{Name: "enum", Value: jsonrpc.Array(options)},
	}
	params := put(e.params, []string{"requestedSchema", "properties", choice.Name}, field.JSON())
	required := jsonrpc.Array([]jsontext.Value{jsonrpc.Quote(choice.Name)})
	return newElicitation(put(params, []string{"requestedSchema", "required"}, required))
}

// Chosen returns the word that was picked in a choice, or "".
func (a Answer) Chosen(name string) string {
	return object(jsonrpc.Object(a).Get("content")).Text(name)
}

// WithCancelledID returns a cancellation of another request.
func WithCancelledID(cancellation *jsonrpc.Message, id jsontext.Value) *jsonrpc.Message {
	return with(cancellation, "requestId", id)
}
