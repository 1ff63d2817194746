package jsonrpc

// This file has the questions that can be asked about the open requests.

// IsOpen reports whether a request, as it was last forwarded, still awaits its response.
func (r *Relay) IsOpen(request *Message) bool {
	x := r.open[request.From][Key(request.ID)]
	return x != nil && x.sent == request
}

// Outstanding counts a side's open requests, and those of them that the other side has got. Subscriptions are left out.
func (r *Relay) Outstanding(asker Side) (open, forwarded int) {
	for _, x := range r.open[asker] {
		if x.sent.Method == Subscribe {
			continue
		}
		open++
		if x.forwarded {
			forwarded++
		}
	}
	return open, forwarded
}

// Awaits reports whether a side has a request of that method open.
func (r *Relay) Awaits(asker Side, method string) bool {
	for _, x := range r.open[asker] {
		if x.sent.Method == method {
			return true
		}
	}
	return false
}

// holding reports whether a request of the client has yet to be forwarded.
func (r *Relay) holding() bool {
	for _, x := range r.open[Client] {
		if !x.forwarded && x.sent.Method != Subscribe {
			return true
		}
	}
	return false
}
