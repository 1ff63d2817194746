package guard

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/ask"
	"corral/launcher/jsonrpc"
	"corral/launcher/pins"
	"corral/launcher/term"
)

// Claude Code draws three lines of a message, and of each field of the schema one short line.
const (
	fieldWidth = 46 // columns
	titleWidth = 24
	maxFields  = 300
)

// question returns the params of our form, and false if the call is too long for one. The arguments stand in the
// message, and again in fields that need no answer, which the user passes on the way to the one that allows the call.
// A server's forms get another first line, which it cannot take off.
func question(call ask.Call) (form jsonrpc.Object, fits bool) {
	var text strings.Builder
	fmt.Fprintf(&text, "[corral] Let the server %q run %s?\nYou are asked because %s.\n", call.Server, term.Text(call.Name), call.Why)
	var properties jsonrpc.Object
	for _, f := range pins.Fields(call.Arguments) {
		name := term.Text(cmp.Or(f.Path, "arguments"))
		fmt.Fprintf(&text, "\n%s: %s", name, strings.ReplaceAll(term.Lines(f.Text), "\n", "\n  | "))
		for _, field := range argumentFields(name, f.Text) {
			if len(properties) == maxFields {
				return nil, false
			}
			// Some clients sort the fields by name.
			properties = append(properties, jsonrpc.Member{Name: fmt.Sprintf("a%03d", len(properties)), Value: field.JSON()})
		}
	}
	allow := checkbox("Allow this call once", "With the arguments above.").With("default", jsontext.Value("false"))
	schema := jsonrpc.Object{
		{Name: "type", Value: jsonrpc.Quote("object")},
		{Name: "properties", Value: properties.With("allow", allow.JSON()).JSON()},
		{Name: "required", Value: jsontext.Value(`["allow"]`)},
	}
	return jsonrpc.Object{{Name: "message", Value: jsonrpc.Quote(text.String())}, {Name: "requestedSchema", Value: schema.JSON()}}, true
}

// argumentFields spreads one argument over as many fields as it takes.
func argumentFields(name, value string) (fields []jsonrpc.Object) {
	value = term.Text(strings.ReplaceAll(value, "\n", "↵"))
	if len(term.Wrap(name, titleWidth)) > 1 {
		value = name + ": " + value
		name = "argument"
	}
	pieces := term.Wrap(value, fieldWidth)
	for i, piece := range pieces[:min(len(pieces), maxFields+1)] {
		title := name
		if len(pieces) > 1 {
			title = fmt.Sprintf("%s (%d/%d)", name, i+1, len(pieces))
		}
		fields = append(fields, checkbox(title, piece))
	}
	return fields
}

func checkbox(title, description string) jsonrpc.Object {
	return jsonrpc.Object{
		{Name: "type", Value: jsonrpc.Quote("boolean")},
		{Name: "title", Value: jsonrpc.Quote(title)},
		{Name: "description", Value: jsonrpc.Quote(description)},
	}
}
