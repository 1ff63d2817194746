package launcher

import (
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/term"
)

// divert has the last look at what the guard sends towards the server. It reports
// whether it has taken the message: to answer it, to drop it, or to hold it for a server.
func (s *session) divert(m *jsonrpc.Message) bool {
	if mcp.IsListSubscription(m) && s.history.subscribe(m) {
		// corral's own approvals and zones change lists, whatever the server can do.
		s.relay.Forward(mcp.Acknowledgement(m))
		return s.phase != ready // else the server hears of it too
	}
	if s.phase == ready {
		s.sending(m)
		return false
	}
	if s.standIn(m) {
		return true
	}
	s.whenReady(func(err error) {
		switch {
		case m.IsRequest() && !s.relay.IsOpen(m):
			return // it was cancelled
		case err == nil:
			s.relay.Forward(m)
		case m.IsRequest():
			s.relay.Respond(m, m.Error(jsonrpc.CodeRefused, term.Error(err)))
		}
	})
	return true
}

// sending notes a message that goes to the running server.
func (s *session) sending(m *jsonrpc.Message) {
	s.history.noteSent(m)
	if mcp.IsCall(m) {
		s.run.noteListening()
		s.run.called = true
	}
}

// standIn does for the server what can be done without it.
func (s *session) standIn(m *jsonrpc.Message) bool {
	// Nothing may overtake what waits. But a client may give up on a server that misses a ping.
	if len(s.waiters) > 0 && m.Method != mcp.Ping {
		return m.Method == mcp.Cancelled // the relay has withdrawn the request
	}
	if !m.IsRequest() {
		return s.absorb(m)
	}
	if m.Method == mcp.Ping && s.history.greeting != nil && !mcp.IsModern(m) {
		s.relay.Respond(m, m.Result(jsonrpc.Object{}))
		return true
	}
	// While a server is on its way, it will soon speak for itself.
	if s.phase == starting || s.phase == replaying {
		return false
	}
	stored := s.recalled(m)
	if stored == nil {
		return false
	}
	s.history.noteAnswer(m, stored)
	s.history.noteTold(m, stored)
	response := stored.Answering(m)
	if _, isList := mcp.ListOf(m); isList && !response.Failed {
		response = mcp.UncachedResponse(response)
	}
	s.relay.Respond(m, response)
	return true
}

// absorb takes the notifications that mean nothing to a server that has yet to start.
func (s *session) absorb(m *jsonrpc.Message) bool {
	switch m.Method {
	case mcp.Initialized:
		if s.phase == starting || s.phase == replaying {
			return false
		}
		s.history.noteSent(m)
		return true
	case mcp.Cancelled:
		return true
	case mcp.RootsChanged: // it asks for them when it starts
		return s.phase != replaying
	}
	return false
}

// recalled returns what the server answered to such a request in an earlier session, or nil.
func (s *session) recalled(request *jsonrpc.Message) *jsonrpc.Message {
	client, known := s.history.clientOf(request)
	if !known || !isRecallable(request) {
		return nil
	}
	book := s.launch.Book
	stored := book.Answer(client, request.Method)
	// Only of a server that is known to speak the legacy era is a refused hello sure to be no passing fault.
	if stored != nil && stored.Failed && mcp.IsHello(request) && !book.Knows(mcp.Initialize) {
		return nil
	}
	return stored
}

// isRecallable reports whether a request's answer depends on nothing but the server and the kind of client.
func isRecallable(request *jsonrpc.Message) bool {
	if mcp.IsMalformedClient(request) {
		return false
	}
	if request.Method == mcp.SetLogLevel {
		return mcp.HasValidLevel(request)
	}
	return mcp.IsHello(request) || mcp.IsPlainListing(request)
}
