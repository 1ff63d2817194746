package mcp

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// A server may answer a call with a task, which the client then polls. What the call gave
// comes later, as the "result" or "error" within a message about the task.

// IsTask reports whether a result is a task, and neither an outcome nor a round of questions.
func IsTask(response *jsonrpc.Message) bool {
	return TaskID(response).Kind() == '"' && response.Body.Text("resultType") != inputRequired
}

// TaskID returns the task that a message is about, as it came, or nil.
func TaskID(m *jsonrpc.Message) jsontext.Value { return m.Body.Get("taskId") }

// TaskUpdate returns the params of the UpdateTask request that gives a task answers.
func TaskUpdate(params jsonrpc.Object, task jsontext.Value, answers Answers) jsonrpc.Object {
	return params.With("taskId", task).With("inputResponses", jsonrpc.Object(answers).JSON())
}

// aboutTask reports whether a message of the server's tells how a task stands.
func aboutTask(m *jsonrpc.Message) bool {
	return strings.HasPrefix(Answered(m), "tasks/") || m.Method == TaskStatus
}

// HasOutcome reports whether a message may carry what a call gave.
func HasOutcome(m *jsonrpc.Message) bool {
	if m.Request == nil {
		return aboutTask(m) && m.Body.Get("result") != nil
	}
	if m.From != jsonrpc.Server {
		return false
	}
	return IsCall(m.Request) || aboutTask(m)
}

// editOutcome changes what a call gave: the message's body, or the result within a task's.
func editOutcome(m *jsonrpc.Message, edit func(jsonrpc.Object) jsonrpc.Object) *jsonrpc.Message {
	if inner := object(m.Body.Get("result")); inner != nil && aboutTask(m) {
		return with(m, "result", edit(inner).JSON())
	}
	return m.WithBody(edit(m.Body))
}

// HasUnsoundTaskOutcome reports whether the outcome within a message could be read in two ways, or asks for input.
func HasUnsoundTaskOutcome(m *jsonrpc.Message) bool {
	malformed := func(value jsontext.Value) bool { return value.Kind() == '{' && object(value) == nil }
	result := m.Body.Get("result")
	return malformed(result) || malformed(m.Body.Get("error")) || object(result).Get("inputRequests") != nil
}

// WithoutTaskOutcome returns a message without the members in which a task has its outcome.
func WithoutTaskOutcome(m *jsonrpc.Message) *jsonrpc.Message {
	return m.WithBody(m.Body.With("result", nil).With("error", nil))
}
