package jsonrpc

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// This file lets one request to the server last for several of the client's.

// Park gives the client a response to its request, and keeps the request open all the same.
// Until Resume, the real response goes nowhere.
func (r *Relay) Park(response *Message) {
	x := r.open[Client][Key(response.ID)]
	if x == nil || x.parked {
		return
	}
	r.respond(x, response)
	x.parked = true
	x.batch = nil
}

// Resume has a parked request stand for a later one, which has not been forwarded and never is.
func (r *Relay) Resume(parked, later *Message) {
	x, next := r.open[Client][Key(parked.ID)], r.open[Client][Key(later.ID)]
	if x == nil || next == nil {
		return
	}
	delete(r.open[Client], Key(later.ID))
	x.parked = false
	x.askedAs = later.ID.Clone()
	x.batch = next.batch
}

// Resumed returns the id of the request that stands for one of the client's, or nil.
func (r *Relay) Resumed(id jsontext.Value) jsontext.Value {
	for _, x := range r.open[Client] {
		if x.askedAs != nil && Key(x.askedAs) == Key(id) {
			return x.sent.ID
		}
	}
	return nil
}

// respond writes a response as its asker expects it.
func (r *Relay) respond(x *exchange, m *Message) {
	if x.parked {
		return
	}
	if x.askedAs != nil {
		m = m.withID(x.askedAs)
	}
	if x.batch != nil {
		r.settle(x.batch, bytes.TrimSpace(m.line))
	} else {
		r.write(x.sent.From, m.line)
	}
}
