package mcp

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

const (
	// codeOpenLinks is the error by which a server has the user open links before a call can go on.
	codeOpenLinks = -32042
	maxLinks      = 64
)

// ErrorText returns the message of a response that is an error.
func ErrorText(response *jsonrpc.Message) string { return response.Body.Text("message") }

// WithOnlyCode returns an error that keeps its code, and has only these words beside it.
func WithOnlyCode(response *jsonrpc.Message, words string) *jsonrpc.Message {
	return response.WithBody(only(response.Body, "code").With("message", jsonrpc.Quote(words)))
}

// failure returns the error that a message is, or that the task in it ended with.
func failure(m *jsonrpc.Message) jsonrpc.Object {
	if m.Failed {
		return m.Body
	}
	return object(m.Body.Get("error"))
}

func withFailure(m *jsonrpc.Message, failure jsonrpc.Object) *jsonrpc.Message {
	if m.Failed {
		return m.WithBody(failure)
	}
	return with(m, "error", failure.JSON())
}

// Links returns the elicitations in a message's error, whatever its code, and whether a client could
// take the error to have any. Of a list that is malformed or too long, none is returned.
func Links(m *jsonrpc.Message) (links []Elicitation, asks bool) {
	failed := failure(m)
	data := object(failed.Get("data"))
	list := data.Get("elicitations")
	code, _ := strconv.ParseFloat(strings.Trim(string(failed.Get("code")), `"`), 64) // as the loosest client reads it
	unreadable := data == nil && int(code) == codeOpenLinks
	if list == nil && !unreadable {
		return nil, false
	}
	values, _ := jsonrpc.Elements(list, maxLinks)
	for _, value := range values {
		links = append(links, ReadElicitation(value))
	}
	return links, true
}

// WithLinks returns a message whose error has other elicitations.
func WithLinks(m *jsonrpc.Message, links []Elicitation) *jsonrpc.Message {
	var values []jsontext.Value
	for _, link := range links {
		values = append(values, link.JSON())
	}
	failed := failure(m)
	data := object(failed.Get("data")).With("elicitations", jsonrpc.Array(values))
	return withFailure(m, failed.With("data", data.JSON()))
}

// WithOwnError returns a message whose error, or whose task's, is a refusal in these words.
func WithOwnError(m *jsonrpc.Message, words string) *jsonrpc.Message {
	code := jsonrpc.Member{Name: "code", Value: jsontext.Value(strconv.Itoa(jsonrpc.CodeRefused))}
	return withFailure(m, jsonrpc.Object{code, text("message", words)})
}

// IsUnknownMethod reports whether a response says that the server has no such method.
func IsUnknownMethod(response *jsonrpc.Message) bool {
	return response.Failed && string(response.Body.Get("code")) == "-32601"
}

// CodeInvalidParams is JSON-RPC's own, for a request whose params cannot be right.
const CodeInvalidParams = -32602

// IsInternalError reports whether a response says that something went wrong within the server.
func IsInternalError(response *jsonrpc.Message) bool {
	return response.Failed && string(response.Body.Get("code")) == "-32603"
}
