package mcp

import "corral/launcher/jsonrpc"

// A Session is what the two sides have told each other so far.
type Session struct {
	server jsonrpc.Object // its capabilities, in the legacy era
	client jsonrpc.Object // likewise
	params jsonrpc.Object

	initialized bool // the legacy greeting has been answered
}

// NoteRequest takes in a request of the client's. The server is not told of the hidden offers.
func (s *Session) NoteRequest(request *jsonrpc.Message, hidden ...Offer) {
	s.params = OwnParams(WithoutOffers(request, hidden...))
	if request.Method == Initialize {
		s.client = object(request.Body.Get("capabilities"))
	}
}

// NoteResponse takes in a response of the server's.
func (s *Session) NoteResponse(response *jsonrpc.Message) {
	if acceptsInitialize(response) {
		s.server = ServerCapabilities(response.Body)
		s.initialized = true
	}
}

// OwnParams are those of a request of corral's own, as the client last spoke.
func (s *Session) OwnParams() jsonrpc.Object { return s.params }

// ShowsForms reports whether the client will show a form during a call.
func (s *Session) ShowsForms(call *jsonrpc.Message) bool { return s.Shows(FormMode, call) }

// Shows reports whether the client will show a question of some mode during a call or, if that is nil, outside any.
// Only the legacy era has a way for the latter, and only after its greeting.
func (s *Session) Shows(mode string, call *jsonrpc.Message) bool {
	switch {
	case call == nil:
		return s.initialized && shows(s.client, mode)
	case IsModern(call):
		return shows(dig(call.Body, capabilitiesPath(call)), mode)
	}
	return shows(s.client, mode)
}

// ChangeNotices returns what tells the client that a list has changed: one notification in a
// legacy session, and in a modern one, one for each of its open requests that subscribed to it.
func (s *Session) ChangeNotices(list List, open []*jsonrpc.Message) (notices []*jsonrpc.Message) {
	if s.server.Get(list.Topic()) != nil {
		notices = append(notices, jsonrpc.Notification(jsonrpc.Server, list.Changed(), nil))
	}
	for _, request := range open {
		if subscribesTo(request, list) {
			notices = append(notices, jsonrpc.Notification(jsonrpc.Server, list.Changed(), onSubscription(request)))
		}
	}
	return notices
}
