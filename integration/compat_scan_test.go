package integration

import (
	"context"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/scan"
)

// An offer is all that one server puts before the model.
type offer struct {
	server      string
	tools       []string // names
	definitions []string // JSON: tools, prompts and instructions
}

func (s *session) offer(server string) offer {
	s.t.Helper()
	o := offer{server: server}
	for _, tool := range s.tools() {
		o.tools = append(o.tools, tool.Name)
		o.definitions = append(o.definitions, toJSON(tool))
	}
	hello := s.InitializeResult()
	if hello.Instructions != "" {
		o.definitions = append(o.definitions, toJSON(hello.Instructions))
	}
	if hello.Capabilities.Prompts != nil {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		for prompt, err := range s.Prompts(ctx, nil) {
			if err != nil { // Some servers declare prompts and have no method for them.
				s.t.Logf("prompts of %s: %v", server, err)
				break
			}
			o.definitions = append(o.definitions, toJSON(prompt))
		}
	}
	return o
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
