package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// wanted returns what a subscription asks to hear of.
func wanted(subscription *jsonrpc.Message) jsonrpc.Object {
	return object(subscription.Body.Get("notifications"))
}

// subscribesTo reports whether a request is a subscription to a list's changes.
func subscribesTo(request *jsonrpc.Message, list List) bool {
	return request.Method == Subscribe && isTrue(wanted(request).Get(list.Topic()+"ListChanged"))
}

// onSubscription returns the params that tie a notification to a subscription.
func onSubscription(subscription *jsonrpc.Message) jsonrpc.Object {
	tie := jsonrpc.Object{{Name: namespace + "subscriptionId", Value: subscription.ID}}
	return jsonrpc.Object{{Name: "_meta", Value: tie.JSON()}}
}

// Cancellation makes the notification by which a request's sender withdraws it.
func Cancellation(request *jsonrpc.Message, reason string) *jsonrpc.Message {
	params := jsonrpc.Object{{Name: "requestId", Value: request.ID}, text("reason", reason)}
	return jsonrpc.Notification(request.From, Cancelled, params)
}

// CancelledID returns the id of the request that a cancellation withdraws.
func CancelledID(cancellation *jsonrpc.Message) jsontext.Value {
	return cancellation.Body.Get("requestId")
}

// ProgressToken returns the token that a notification of progress bears, or that a request asks for it under, or nil.
func ProgressToken(m *jsonrpc.Message) jsontext.Value {
	if m.From == jsonrpc.Server && m.Method == Progress {
		return m.Body.Get("progressToken")
	}
	return meta(m).Get("progressToken")
}

// Logger returns the source that a log message names, or "".
func Logger(message *jsonrpc.Message) string { return message.Body.Text("logger") }

// EditLog returns a log message under another logger, and with its data edited if that is a text.
func EditLog(message *jsonrpc.Message, logger string, edit func(string) string) *jsonrpc.Message {
	body := message.Body.With("logger", jsonrpc.Quote(logger))
	if data := body.Get("data"); data.Kind() == '"' {
		body = body.With("data", jsonrpc.Quote(edit(jsonrpc.Unquote(data))))
	}
	return message.WithBody(body)
}
