package mcp

import "corral/launcher/jsonrpc"

// A Session is what the two sides have told each other so far.
type Session struct {
	server jsonrpc.Object // its capabilities, in the legacy era
	client jsonrpc.Object // likewise
	params jsonrpc.Object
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
	}
}

// OwnParams are those of a request of corral's own, as the client last spoke.
func (s *Session) OwnParams() jsonrpc.Object { return s.params }

// ShowsForms reports whether the client will show a form during a call.
func (s *Session) ShowsForms(call *jsonrpc.Message) bool {
	if IsModern(call) {
		return showsForms(dig(call.Body, capabilitiesPath(call)))
	}
	return showsForms(s.client)
}

// ChangeNotices returns what tells the client that a list has changed: one notification in a
// legacy session, and in a modern one, one for each of its open requests that subscribed to it.
func (s *Session) ChangeNotices(list List, open []*jsonrpc.Message) (notices []*jsonrpc.Message) {
	if s.server.Get(list.Topic()) != nil {
		notices = append(notices, jsonrpc.Notification(jsonrpc.Server, list.Changed(), nil))
	}
	for _, request := range open {
		if SubscribesTo(request, list) {
			notices = append(notices, jsonrpc.Notification(jsonrpc.Server, list.Changed(), onSubscription(request)))
		}
	}
	return notices
}
