package mcp

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// namespace begins the protocol's own keys in _meta, and the names of its extensions.
const namespace = "io.modelcontextprotocol/"

func meta(m *jsonrpc.Message) jsonrpc.Object { return object(m.Body.Get("_meta")) }

// IsModern reports whether a request is of the modern era.
func IsModern(request *jsonrpc.Message) bool {
	return meta(request).Get(namespace+"protocolVersion") != nil
}

// A Client is what a request says of its sender.
type Client struct {
	Version      string // of the protocol
	Name         string
	Capabilities jsonrpc.Object
}

// ClientOf reads initialize, or any modern request. Other requests say nothing of the client.
func ClientOf(request *jsonrpc.Message) (client Client, said bool) {
	switch {
	case request.Method == Initialize:
		client.Version = request.Body.Text("protocolVersion")
		client.Name = object(request.Body.Get("clientInfo")).Text("name")
	case IsModern(request):
		client.Version = meta(request).Text(namespace + "protocolVersion")
		client.Name = object(meta(request).Get(namespace + "clientInfo")).Text("name")
	default:
		return Client{}, false
	}
	client.Capabilities = dig(request.Body, capabilitiesPath(request))
	return client, true
}

// IsMalformedClient reports whether what a request says of its client breaks the protocol.
// A server may refuse it for that, though ClientOf reads it as it would a sound one.
func IsMalformedClient(request *jsonrpc.Message) bool {
	switch {
	case request.Method == Initialize:
		return request.Body.Get("capabilities").Kind() != '{' || !isClientInfo(request.Body.Get("clientInfo"))
	case IsModern(request):
		if info := meta(request).Get(namespace + "clientInfo"); info != nil && !isClientInfo(info) {
			return true
		}
		return meta(request).Get(namespace+"clientCapabilities").Kind() != '{'
	}
	return false
}

func isClientInfo(info jsontext.Value) bool {
	return object(info).Get("name").Kind() == '"' && object(info).Get("version").Kind() == '"'
}

// OwnParams are the params of a request that corral makes in the same era, and as the same client, as this one.
func OwnParams(request *jsonrpc.Message) jsonrpc.Object {
	if !IsModern(request) {
		return nil
	}
	return jsonrpc.Object{{Name: "_meta", Value: meta(request).With("progressToken", nil).JSON()}}
}

// complete marks a result of corral's own as a modern client needs it.
func complete(request *jsonrpc.Message, result jsonrpc.Object) jsonrpc.Object {
	if IsModern(request) && result.Get("resultType") == nil {
		return result.With("resultType", jsonrpc.Quote("complete"))
	}
	return result
}

// uncached keeps a modern client from holding on to a result. A legacy one needs no telling.
func uncached(request *jsonrpc.Message, result jsonrpc.Object) jsonrpc.Object {
	if !IsModern(request) {
		return result
	}
	return complete(request, result).With("ttlMs", jsontext.Value("0")).With("cacheScope", jsonrpc.Quote("private"))
}

// UncachedResponse keeps a modern client from holding on to a response. A legacy one keeps its line.
func UncachedResponse(response *jsonrpc.Message) *jsonrpc.Message {
	if !IsModern(response.Request) {
		return response
	}
	return response.WithBody(uncached(response.Request, response.Body))
}

// OffersRoots reports whether a server may ask this client for its folders.
func (c Client) OffersRoots() bool { return c.Capabilities.Get("roots") != nil }
