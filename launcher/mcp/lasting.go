package mcp

import (
	"slices"

	"corral/launcher/jsonrpc"
)

// This file has what outlasts a request: subscriptions, tasks and the log level.

// The legacy era's subscription to one resource, and the end of a task.
const (
	WatchResource   = "resources/subscribe"
	UnwatchResource = "resources/unsubscribe"
	CancelTask      = "tasks/cancel"
	RootsChanged    = "notifications/roots/list_changed"
)

func isListKey(key string) bool {
	return slices.ContainsFunc(Lists(), func(l List) bool { return key == l.Topic()+"ListChanged" })
}

// IsListSubscription reports whether a request subscribes to changes of lists, and to nothing else.
func IsListSubscription(request *jsonrpc.Message) bool {
	if request.Method != Subscribe || !IsModern(request) {
		return false
	}
	return !slices.ContainsFunc(wanted(request), func(m jsonrpc.Member) bool {
		asksNothing := string(m.Value) == "[]" || string(m.Value) == "null"
		return !isListKey(m.Name) && !asksNothing
	})
}

// Acknowledgement makes the notice that a subscription to lists is open.
func Acknowledgement(request *jsonrpc.Message) *jsonrpc.Message {
	empty := jsonrpc.Notification(jsonrpc.Server, Acknowledged, onSubscription(request))
	return WithListsAcknowledged(empty, request)
}

// WithListsAcknowledged returns an acknowledgement that covers every list that the request asked for.
func WithListsAcknowledged(acknowledgement, request *jsonrpc.Message) *jsonrpc.Message {
	granted := wanted(acknowledgement)
	for _, asked := range wanted(request) {
		if isListKey(asked.Name) && isTrue(asked.Value) {
			granted = granted.With(asked.Name, asked.Value)
		}
	}
	return with(acknowledgement, "notifications", granted.JSON())
}

// SubscriptionOf returns the key of the request that a notification is sent for, or "".
func SubscriptionOf(notification *jsonrpc.Message) string {
	return jsonrpc.Key(meta(notification).Get(namespace + "subscriptionId"))
}

// HasValidLevel reports whether a request to set the log level names one of the protocol's.
func HasValidLevel(request *jsonrpc.Message) bool {
	levels := []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}
	return slices.Contains(levels, request.Body.Text("level"))
}

// StartedTask returns the key of the task that a call's result has started, or "".
func StartedTask(response *jsonrpc.Message) string {
	if IsTask(response) {
		return jsonrpc.Key(TaskID(response))
	}
	return jsonrpc.Key(object(response.Body.Get("task")).Get("taskId")) // as the legacy era has it
}

// EndedTask returns the key of the task of which a response is the last word, or "".
// A legacy task's outcome is still to be fetched when its status says that it is complete.
func EndedTask(response *jsonrpc.Message) string {
	request := response.Request
	final := slices.Contains([]string{"completed", "failed", "cancelled"}, response.Body.Text("status"))
	switch {
	case request.Method == TaskResult, request.Method == CancelTask:
		return jsonrpc.Key(TaskID(request))
	case final && IsModern(request):
		return jsonrpc.Key(TaskID(request))
	}
	return ""
}

// IsRoutineLog reports whether a message is a log entry of a level that asks for nobody's attention.
func IsRoutineLog(m *jsonrpc.Message) bool {
	return m.Method == LogMessage && slices.Contains([]string{"debug", "info"}, m.Body.Text("level"))
}
