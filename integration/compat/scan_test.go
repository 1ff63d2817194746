package compat

import (
	"context"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"corral/integration/harness"
	"corral/launcher/scan"
)

// An offer is all that one server puts before the model.
type offer struct {
	server      string
	tools       []string // names
	definitions []string // JSON: tools, prompts and instructions
}

func offerOf(s *harness.Session, server string) offer {
	s.T.Helper()
	o := offer{server: server}
	for _, tool := range s.AllTools() {
		dropNoteProperty(tool)
		o.tools = append(o.tools, tool.Name)
		o.definitions = append(o.definitions, harness.ToJSON(tool))
	}
	hello := s.InitializeResult()
	if hello.Instructions != "" {
		o.definitions = append(o.definitions, harness.ToJSON(hello.Instructions))
	}
	if hello.Capabilities.Prompts != nil {
		ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
		defer cancel()
		for prompt, err := range s.Prompts(ctx, nil) {
			if err != nil { // Some servers declare prompts and have no method for them.
				s.T.Logf("prompts of %s: %v", server, err)
				break
			}
			o.definitions = append(o.definitions, harness.ToJSON(prompt))
		}
	}
	return o
}

// dropNoteProperty takes out what corral adds to an output schema, after it has scanned the server's own text.
func dropNoteProperty(tool *mcp.Tool) {
	schema, _ := tool.OutputSchema.(map[string]any)
	properties, _ := schema["properties"].(map[string]any)
	delete(properties, "corral_note")
}

// wantNoFindings scans each server as it would be scanned for a user who has all the others too.
func wantNoFindings(t testing.TB, offers []offer) {
	var tools, definitions int
	for _, o := range offers {
		foreign := map[string]string{}
		for _, other := range offers {
			for _, name := range other.tools {
				if !slices.Contains(o.tools, name) {
					foreign[name] = other.server
				}
			}
		}
		for _, definition := range o.definitions {
			for _, f := range scan.Definition(jsontext.Value(definition), foreign) {
				t.Errorf("%s is flagged: %+v in %.200s", o.server, f, definition)
			}
		}
		tools += len(o.tools)
		definitions += len(o.definitions)
	}
	t.Logf("scanned %d definitions, %d of them tools, of %d servers", definitions, tools, len(offers))
}
