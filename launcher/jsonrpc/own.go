package jsonrpc

import "crypto/rand"

// This file has what corral asks and answers itself.

// Ask sends a request of corral's own, and gives then its response, which the
// hook never sees. Stop withdraws the request.
func (r *Relay) Ask(to Side, method string, params Object, then func(*Message)) (stop func()) {
	m := r.Own(to, method, params, then)
	x := r.open[m.From][Key(m.ID)]
	r.Forward(m)
	return func() {
		if r.isOpen(x) {
			r.abandon(x)
			r.write(to, Notification(m.From, Cancelled, Object{{"requestId", m.ID}}).line)
		}
	}
}

// Own opens a request of corral's own, as Ask does, and leaves it to the caller to send.
func (r *Relay) Own(to Side, method string, params Object, then func(*Message)) *Message {
	m := Notification(to.Other(), method, params).withID(Quote(ownPrefix + rand.Text()))
	r.open[m.From][Key(m.ID)] = &exchange{sent: m, own: then}
	return m
}

// Respond answers a diverted request. The response takes the way of any other, through the hook.
func (r *Relay) Respond(request, response *Message) {
	if !r.IsOpen(request) {
		return
	}
	if !response.Own {
		response.Skim = func() string { return r.hooks.Skim(response.line) }
	}
	r.deliver(r.open[request.From][Key(request.ID)], response)
}
