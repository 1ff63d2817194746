package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// Schemas returns those of a tool's definition. One that it lacks is nil.
func Schemas(tool jsontext.Value) (input, output jsontext.Value) {
	members := object(tool)
	return given(members.Get("inputSchema")), given(members.Get("outputSchema"))
}

// A ToolResult is what a tool gave, at once or through a task.
type ToolResult jsonrpc.Object

// IsError reports whether the tool says that it failed.
func (r ToolResult) IsError() bool { return isTrue(jsonrpc.Object(r).Get("isError")) }

// Structured returns the structured content, or nil.
func (r ToolResult) Structured() jsontext.Value { return jsonrpc.Object(r).Get("structuredContent") }

// ResultOfCall returns the result in the response to a call of a tool. A round of questions or a task
// is none, but only where the client could take it for that: any other client would use it as the result.
func ResultOfCall(response *jsonrpc.Message) (result ToolResult, has bool) {
	if response.Failed {
		return nil, false
	}
	result = ToolResult(response.Body)
	return result, result.Structured() != nil || !comesLater(response)
}

func comesLater(response *jsonrpc.Message) bool {
	if !IsModern(response.Request) {
		return response.Request.Body.Get("task") != nil && StartedTask(response) != ""
	}
	if response.Body.Text("resultType") == "complete" {
		return false
	}
	return IsUnfinished(response) || StartedTask(response) != ""
}

// ResultOfTask returns the result in a server's message about a task, and the task as the client knows it.
func ResultOfTask(m *jsonrpc.Message) (result ToolResult, task jsontext.Value, has bool) {
	if m.Failed || !aboutTask(m) {
		return nil, nil, false
	}
	task = TaskID(Opening(m))
	if Answered(m) == TaskResult {
		return ToolResult(m.Body), task, true
	}
	inner := given(m.Body.Get("result"))
	return ToolResult(object(inner)), task, inner != nil
}

// WithFailedResult returns a message in which a tool's report of an error, in these words, stands for its result.
func WithFailedResult(m *jsonrpc.Message, words string) *jsonrpc.Message {
	failed := jsonrpc.Object{
		{Name: "content", Value: jsonrpc.Array([]jsontext.Value{textBlock(words)})},
		{Name: "isError", Value: jsontext.Value("true")},
	}
	if Answered(m) == CallTool || Answered(m) == TaskResult {
		return m.WithBody(complete(m.Request, failed))
	}
	return with(m, "result", failed.JSON())
}
