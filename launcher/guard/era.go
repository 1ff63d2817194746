package guard

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
)

// clientAnswers returns what a message of the client's says to the server's
// questions: a legacy response, or the inputResponses of a modern retry.
func clientAnswers(m *jsonrpc.Message) (answers []jsonrpc.Object) {
	if m.From != jsonrpc.Client {
		return nil
	}
	if m.Request != nil {
		return []jsonrpc.Object{m.Body}
	}
	for _, member := range object(m.Body.Get("inputResponses")) {
		answers = append(answers, object(member.Value))
	}
	return answers
}

// object returns a value's members, and none for anything that is not a plain protocol object.
func object(value jsontext.Value) jsonrpc.Object {
	if value.Kind() != '{' {
		return nil
	}
	members, _ := jsonrpc.ParseObject(value)
	return members
}

// A legacy session says who speaks what once, in initialize. A modern one says it in every request.
const (
	metaPrefix   = "io.modelcontextprotocol/"
	acknowledged = "notifications/subscriptions/acknowledged"
)

// A session is what the two sides have told each other.
type session struct {
	offered jsonrpc.Object // the server's capabilities, in a legacy session
	client  jsonrpc.Object // the client's, likewise
	params  jsonrpc.Object // for a request of corral's own, as the client last spoke
}

// capabilitiesPath is where a request says what the client can do.
func capabilitiesPath(request *jsonrpc.Message) []string {
	if request.Method == "initialize" {
		return []string{"capabilities"}
	}
	return []string{"_meta", metaPrefix + "clientCapabilities"}
}

// canAsk reports whether the client will show a form during a call.
func (s session) canAsk(call *jsonrpc.Message) bool {
	offers := s.client
	if isModern(call) {
		offers = dig(call.Body, capabilitiesPath(call))
	}
	modes := object(offers.Get("elicitation"))
	return modes != nil && (len(modes) == 0 || modes.Get("form") != nil)
}

func isHello(request *jsonrpc.Message) bool {
	return request.Method == "initialize" || request.Method == jsonrpc.Discover
}

func isModern(request *jsonrpc.Message) bool {
	return object(request.Body.Get("_meta")).Get(metaPrefix+"protocolVersion") != nil
}

// followSession notes a legacy server's capabilities, and adds that its lists
// can change: an approval or a zone changes them, whatever the server does.
func (g *Guard) followSession(m *jsonrpc.Message) verdict {
	if m.From == jsonrpc.Client && m.IsRequest() {
		if g.session.params = ownParams(cmp.Or(g.narrowOffers(m).replacement, m)); m.Method == "initialize" {
			g.session.client = object(m.Body.Get("capabilities"))
		}
	}
	if m.From != jsonrpc.Server || m.Request == nil || m.Request.Method != "initialize" || m.Failed {
		return pass()
	}
	offered := object(m.Body.Get("capabilities"))
	g.session.offered = offered
	changed := false
	for _, kind := range []string{"tools", "prompts", "resources"} {
		if options := object(offered.Get(kind)); options != nil && string(options.Get("listChanged")) != "true" {
			offered, changed = offered.With(kind, options.With("listChanged", jsontext.Value("true")).JSON()), true
		}
	}
	if !changed {
		return pass()
	}
	return replace(m.WithBody(m.Body.With("capabilities", offered.JSON())))
}

// announce tells the client that lists have changed: at once in a legacy
// session, and on each subscription that asked in a modern one.
func (g *Guard) announce(kinds ...string) {
	for _, kind := range kinds {
		method := "notifications/" + kind + "/list_changed"
		if g.session.offered.Get(kind) != nil {
			g.Relay.Forward(jsonrpc.Notification(jsonrpc.Server, method, nil))
		}
		for _, r := range g.requests {
			if r.asked.Method == jsonrpc.Subscribe && string(object(r.asked.Body.Get("notifications")).Get(kind+"ListChanged")) == "true" {
				meta := jsonrpc.Object{{Name: metaPrefix + "subscriptionId", Value: r.asked.ID}}
				g.Relay.Forward(jsonrpc.Notification(jsonrpc.Server, method, jsonrpc.Object{{Name: "_meta", Value: meta.JSON()}}))
			}
		}
	}
}

// ownParams are those of a request that corral makes in the same era as the client's.
func ownParams(request *jsonrpc.Message) jsonrpc.Object {
	if !isModern(request) {
		return nil
	}
	return jsonrpc.Object{{Name: "_meta", Value: object(request.Body.Get("_meta")).With("progressToken", nil).JSON()}}
}

// complete marks a result of corral's own as a modern client needs it.
func complete(request *jsonrpc.Message, result jsonrpc.Object) jsonrpc.Object {
	if isModern(request) && result.Get("resultType") == nil {
		return result.With("resultType", jsonrpc.Quote("complete"))
	}
	return result
}

// uncached keeps a modern client from holding on to a result that an approval would change.
func uncached(request *jsonrpc.Message, result jsonrpc.Object) jsonrpc.Object {
	if !isModern(request) {
		return result
	}
	return complete(request, result).With("ttlMs", jsontext.Value("0")).With("cacheScope", jsonrpc.Quote("private"))
}

// refusal is the response that gives a reason: for a tool, one that the model reads.
func refusal(request *jsonrpc.Message, reason string) *jsonrpc.Message {
	if request.Method != callTool || request.From != jsonrpc.Client || request.Body.Get("task") != nil {
		return request.Error(jsonrpc.CodeRefused, reason)
	}
	return request.Result(complete(request, jsonrpc.Object{
		{Name: "content", Value: jsonrpc.Array([]jsontext.Value{textBlock(reason)})}, {Name: "isError", Value: jsontext.Value("true")},
	}))
}
