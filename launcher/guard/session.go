package guard

import (
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// session follows what the two sides tell each other, so that corral can speak to either as the other would.
type session struct {
	mcp.Session
	offers   offers
	requests inFlight
	relay    relayFunc
}

// follow also tells the client that the server's lists can change: an approval
// or a zone changes them, whatever the server does.
func (s *session) follow(m *jsonrpc.Message) verdict {
	if m.From == jsonrpc.Client && m.IsRequest() {
		s.NoteRequest(m, s.offers.hidden()...)
		return pass()
	}
	s.NoteResponse(m)
	return replace(mcp.WithListChanges(m))
}

// announce tells the client that lists have changed.
func (s *session) announce(changed ...mcp.List) {
	var open []*jsonrpc.Message
	for _, r := range s.requests {
		open = append(open, r.asked)
	}
	for _, list := range changed {
		for _, notice := range s.ChangeNotices(list, open) {
			s.relay().Forward(notice)
		}
	}
}
