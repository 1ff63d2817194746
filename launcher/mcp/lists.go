package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// A List is one of the things that a server lists, page by page. Its value is the key of the entries in a page.
type List string

// The four lists.
const (
	Tools     List = "tools"
	Prompts   List = "prompts"
	Resources List = "resources"
	Templates List = "resourceTemplates"
)

// Lists returns all four.
func Lists() []List { return []List{Tools, Prompts, Resources, Templates} }

// ListOf returns the list that a request asks for.
func ListOf(request *jsonrpc.Message) (List, bool) {
	for _, list := range Lists() {
		if request.Method == list.Method() {
			return list, true
		}
	}
	return "", false
}

// Method asks for a page of the list.
func (l List) Method() string {
	if l == Templates {
		return "resources/templates/list"
	}
	return string(l) + "/list"
}

// Topic names the list in capabilities and subscriptions, where templates count as resources.
func (l List) Topic() string {
	if l == Templates {
		return string(Resources)
	}
	return string(l)
}

// Changed is the notification that the list has changed.
func (l List) Changed() string { return "notifications/" + l.Topic() + "/list_changed" }

// Entries returns what a page holds, as it came. An honest server sends an array.
func (l List) Entries(page jsonrpc.Object) jsontext.Value { return page.Get(string(l)) }

// WithEntries returns a page with other entries.
func (l List) WithEntries(page jsonrpc.Object, entries []jsontext.Value) jsonrpc.Object {
	return page.With(string(l), jsonrpc.Array(entries))
}

// Answer makes the response that gives the whole list as one uncached page.
func (l List) Answer(request *jsonrpc.Message, entries []jsontext.Value) *jsonrpc.Message {
	return request.Result(uncached(request, l.WithEntries(nil, entries)))
}

// Cursor returns the page that a request asks for, or nil for the first.
func Cursor(request *jsonrpc.Message) jsontext.Value { return given(request.Body.Get("cursor")) }

// NextCursor returns the cursor of the page that follows, or nil. "" is a cursor.
func NextCursor(page jsonrpc.Object) jsontext.Value { return given(page.Get("nextCursor")) }

// WithCursor returns the params that ask for a page.
func WithCursor(params jsonrpc.Object, cursor jsontext.Value) jsonrpc.Object {
	return params.With("cursor", cursor)
}

// Renamed returns an entry of a list under another name.
func Renamed(entry jsontext.Value, name string) jsontext.Value {
	return object(entry).With("name", jsonrpc.Quote(name)).JSON()
}

// NewTool returns the definition of a tool that takes no arguments.
func NewTool(name, description string) jsontext.Value {
	return jsonrpc.Object{
		text("name", name),
		text("description", description),
		{Name: "inputSchema", Value: jsontext.Value(`{"type":"object","properties":{}}`)},
	}.JSON()
}

// IsPlainListing reports whether a request asks for a list's first page, with no filter of an extension's.
func IsPlainListing(request *jsonrpc.Message) bool {
	_, isList := ListOf(request)
	return isList && Cursor(request) == nil && len(request.Body.With("_meta", nil).With("cursor", nil)) == 0
}

// AsLastPage returns a page of a list that has no page after it.
func AsLastPage(page jsonrpc.Object) jsonrpc.Object { return page.With("nextCursor", nil) }
