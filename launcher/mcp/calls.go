package mcp

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// IsCall reports whether a message has the server act for the model: it runs a tool, gets a prompt or reads a resource.
func IsCall(m *jsonrpc.Message) bool {
	return m.Method == CallTool || m.Method == GetPrompt || m.Method == ReadResource
}

// AnswersCall reports whether a message is the response to a call.
func AnswersCall(m *jsonrpc.Message) bool { return m.Request != nil && IsCall(m.Request) }

// Name returns the tool or prompt that a call names, or "".
func Name(call *jsonrpc.Message) string { return call.Body.Text("name") }

// WithName returns a call to another tool or prompt.
func WithName(call *jsonrpc.Message, name string) *jsonrpc.Message {
	return with(call, "name", jsonrpc.Quote(name))
}

// Subject names the tool, prompt or resource of a request, or else its method.
func Subject(request *jsonrpc.Message) string {
	if request.Method == ReadResource {
		return request.Body.Text("uri")
	}
	return cmp.Or(Name(request), request.Method)
}

// Arguments returns a call's arguments as they came, or nil.
func Arguments(call *jsonrpc.Message) jsontext.Value { return call.Body.Get("arguments") }

// URI returns the resource that a call reads, as it came, or nil.
func URI(call *jsonrpc.Message) jsontext.Value { return call.Body.Get("uri") }

// AsToolCall describes any call as a name and arguments. Reading a resource has the one argument "uri".
func AsToolCall(call *jsonrpc.Message) (name string, arguments jsontext.Value) {
	if call.Method == ReadResource {
		return ReadResource, jsonrpc.Object{text("uri", Subject(call))}.JSON()
	}
	return Subject(call), Arguments(call)
}

// Failed reports whether a response is an error, or a tool's report of one.
func Failed(response *jsonrpc.Message) bool {
	return response.Failed || isTrue(response.Body.Get("isError"))
}

// IsStructured reports whether a tool's result has structured content.
func IsStructured(response *jsonrpc.Message) bool {
	return response.Body.Get("structuredContent") != nil
}

// AsSuccess returns a tool's result marked as no error.
func AsSuccess(response *jsonrpc.Message) *jsonrpc.Message {
	return with(response, "isError", jsontext.Value("false"))
}

// Refusal makes the response that turns a request down. A tool's is a result, since the model
// reads that, unless the client expects a task in its place.
func Refusal(request *jsonrpc.Message, reason string) *jsonrpc.Message {
	callsTool := request.From == jsonrpc.Client && request.Method == CallTool
	if !callsTool || request.Body.Get("task") != nil {
		return request.Error(jsonrpc.CodeRefused, reason)
	}
	return request.Result(complete(request, jsonrpc.Object{
		{Name: "content", Value: jsonrpc.Array([]jsontext.Value{textBlock(reason)})},
		{Name: "isError", Value: jsontext.Value("true")},
	}))
}

func textBlock(words string) jsontext.Value {
	return jsonrpc.Object{text("type", "text"), text("text", words)}.JSON()
}
