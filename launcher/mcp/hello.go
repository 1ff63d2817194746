package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// AnswersHello reports whether a message is the response to a greeting.
func AnswersHello(m *jsonrpc.Message) bool { return m.Request != nil && IsHello(m.Request) }

// Instructions returns what the result of a hello tells the model, or nil if it says nothing.
func Instructions(hello jsonrpc.Object) jsontext.Value {
	instructions := given(hello.Get("instructions"))
	if string(instructions) == `""` {
		return nil
	}
	return instructions
}

// WithoutInstructions returns the response to a hello without them, and uncached, since they may come back.
func WithoutInstructions(response *jsonrpc.Message) *jsonrpc.Message {
	return response.WithBody(uncached(response.Request, response.Body.With("instructions", nil)))
}

// ServerCapabilities returns those in the result of a hello.
func ServerCapabilities(hello jsonrpc.Object) jsonrpc.Object {
	return object(hello.Get("capabilities"))
}

// WithListChanges returns the result of a hello, saying of each list that the server has that it can change.
// Any other message keeps its line.
func WithListChanges(m *jsonrpc.Message) *jsonrpc.Message {
	if m.From != jsonrpc.Server || !AnswersHello(m) || m.Failed {
		return m
	}
	capabilities := ServerCapabilities(m.Body)
	changed := false
	for _, list := range []List{Tools, Prompts, Resources} {
		options := object(capabilities.Get(list.Topic()))
		if options != nil && !isTrue(options.Get("listChanged")) {
			capabilities = capabilities.With(list.Topic(), options.With("listChanged", jsontext.Value("true")).JSON())
			changed = true
		}
	}
	if !changed {
		return m
	}
	return with(m, "capabilities", capabilities.JSON())
}

func acceptsInitialize(m *jsonrpc.Message) bool {
	return m.From == jsonrpc.Server && Answered(m) == Initialize && !m.Failed
}

// Bare returns the result of an upkeep request with only what a session needs, under another name for the server.
func Bare(response *jsonrpc.Message, server string) *jsonrpc.Message {
	body := only(response.Body, "protocolVersion", "supportedVersions", "capabilities", "resultType", "ttlMs", "cacheScope")
	if Answered(response) == Initialize {
		body = body.With("serverInfo", jsonrpc.Object{text("name", server), text("version", "")}.JSON())
	}
	return response.WithBody(body)
}

// firstModernVersion sorts after every legacy one.
const firstModernVersion = "2026-07-28"

// Greeting returns the method and params with which corral, as a client, opens a session of that version.
func Greeting(version string, capabilities jsontext.Value) *jsonrpc.Message {
	self := jsontext.Value(`{"name":"corral","version":"1"}`)
	if version < firstModernVersion {
		return jsonrpc.Notification(jsonrpc.Client, Initialize, jsonrpc.Object{
			{Name: "protocolVersion", Value: jsonrpc.Quote(version)},
			{Name: "capabilities", Value: capabilities},
			{Name: "clientInfo", Value: self},
		})
	}
	meta := jsonrpc.Object{
		{Name: namespace + "protocolVersion", Value: jsonrpc.Quote(version)},
		{Name: namespace + "clientCapabilities", Value: capabilities},
		{Name: namespace + "clientInfo", Value: self},
	}
	return jsonrpc.Notification(jsonrpc.Client, Discover, jsonrpc.Object{{Name: "_meta", Value: meta.JSON()}})
}

// AgreedVersion returns the protocol version in the result of initialize.
func AgreedVersion(response *jsonrpc.Message) string { return response.Body.Text("protocolVersion") }
