// Package mcp reads and makes the messages of the Model Context Protocol, over
// jsonrpc. An edit returns a copy, in which all else keeps the bytes it came with.
//
// The protocol has two eras, and only this package tells them apart. In the legacy
// era (to 2025-11-25) the two sides introduce themselves once, and a server asks
// the client by a request of its own. In the modern era (from 2026-07-28) every
// request introduces the client, and a server asks by ending a call with
// questions, which the client answers when it repeats the call.
//
// It decides nothing, and knows nothing of profiles, pins or sandboxes.
package mcp

import (
	"cmp"

	"corral/launcher/jsonrpc"
)

// The client's requests. Those for lists come from List.Method.
const (
	Initialize   = "initialize"     // the legacy hello
	Discover     = jsonrpc.Discover // the modern hello
	Ping         = "ping"           // a server may send it too
	SetLogLevel  = "logging/setLevel"
	Subscribe    = jsonrpc.Subscribe
	CallTool     = "tools/call"
	GetPrompt    = "prompts/get"
	ReadResource = "resources/read"
	TaskResult   = "tasks/result"
	UpdateTask   = "tasks/update"
)

// What a server asks of the client.
const (
	Elicit    = "elicitation/create"
	Sample    = "sampling/createMessage"
	ListRoots = "roots/list"
)

// The notifications. Those about lists come from List.Changed.
const (
	Initialized  = "notifications/initialized"
	Cancelled    = jsonrpc.Cancelled
	Acknowledged = "notifications/subscriptions/acknowledged"
	Progress     = "notifications/progress"
	LogMessage   = "notifications/message"
	TaskStatus   = "notifications/tasks"
)

// IsHello reports whether a request is a client's greeting.
func IsHello(request *jsonrpc.Message) bool {
	return request.Method == Initialize || request.Method == Discover
}

// IsUpkeep reports whether a request only opens or maintains the session.
func IsUpkeep(request *jsonrpc.Message) bool {
	switch request.Method {
	case Initialize, Discover, Ping, Subscribe, SetLogLevel:
		return true
	}
	return false
}

// WaitsByDesign reports whether an honest server may leave a request unanswered for any time.
func WaitsByDesign(request *jsonrpc.Message) bool {
	return request.Method == Subscribe || request.Method == TaskResult || IsHello(request)
}

// Answered returns the method that a response answers, and "" for any other message.
func Answered(m *jsonrpc.Message) string {
	if m.Request == nil {
		return ""
	}
	return m.Request.Method
}

// Opening returns the request that a response answers, and any other message itself.
func Opening(m *jsonrpc.Message) *jsonrpc.Message { return cmp.Or(m.Request, m) }
