package jsonrpc

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// The methods that the relay itself must know.
const (
	Cancelled = "notifications/cancelled"
	Subscribe = "subscriptions/listen" // stays open for the whole session
	Discover  = "server/discover"      // a probe: clients hide its failure and try again
)

const (
	// maxOpen is how many requests one side may have waiting.
	maxOpen = 4096
	// ownPrefix marks the ids of requests that corral makes.
	ownPrefix = "corral-"
)

// An exchange is a request that awaits its response.
type exchange struct {
	sent      *Message
	askedAs   jsontext.Value // the asker's own id, if the other side knows the request by another
	forwarded bool
	parked    bool  // the asker has had a response, and is to ask again
	offset    int64 // in the server's input
	doomed    bool
	lost      int // responses that were dropped while it waited, and whose id is unknown
	batch     *batch
	own       func(*Message) // takes the response to a request of corral's
}

// A batch gathers the responses to requests that came as one array.
type batch struct {
	asker   Side
	waiting int
	answers []jsontext.Value
}

func (r *Relay) isOpen(x *exchange) bool { return r.open[x.sent.From][Key(x.sent.ID)] == x }

func (r *Relay) receive(m *Message, b *batch) {
	switch {
	case m.IsRequest():
		r.receiveRequest(m, b)
	case m.Method == "":
		r.receiveResponse(m)
	case r.ended == "":
		r.hooks.Message(m)
	}
}

func (r *Relay) receiveRequest(m *Message, b *batch) {
	open := r.open[m.From]
	id := r.publicID(m.From, m.ID)
	switch {
	case open[Key(id)] != nil, strings.HasPrefix(Unquote(m.ID), ownPrefix) && m.From == Server:
		r.hooks.Dropped(m.From, "its id is in use")
		r.reject(m.From, m.ID, "corral: that id is in use")
		return
	case len(open) >= maxOpen:
		r.write(m.From, m.Error(CodeRefused, fmt.Sprintf("corral: more than %d requests are waiting", maxOpen)).line)
		return
	}
	x := &exchange{batch: b}
	if !bytes.Equal(id, m.ID) {
		x.askedAs = m.ID.Clone()
		m = m.withID(id)
	}
	x.sent = m
	open[Key(id)] = x
	if b != nil {
		b.waiting++
	}
	if r.ended != "" {
		r.fail(x, r.ended)
		return
	}
	r.hooks.Message(m)
}

// publicID returns the id by which the other side knows a request. Each run of a server counts
// from the start, and a late answer to one run must not pass for the answer to the next.
func (r *Relay) publicID(asker Side, id jsontext.Value) jsontext.Value {
	if asker == Server && r.withdrawn[Key(id)] {
		return Quote(fmt.Sprintf("%srun%d-%s", ownPrefix, r.detached, id))
	}
	return id
}

func (r *Relay) receiveResponse(m *Message) {
	asker := m.From.Other()
	x := r.open[asker][Key(m.ID)]
	switch {
	case x != nil && x.forwarded:
		if !bytes.Equal(m.ID, x.sent.ID) {
			m = m.withID(x.sent.ID)
		}
		x.forwarded = false // one response, even if this one is held
		if r.hooks.Answered != nil && m.From == Server {
			m.Request = x.sent
			r.hooks.Answered(m, x.own == nil)
		}
		r.deliver(x, m)
	case slices.Contains(r.cancelled, Key(m.ID)): // it comes late, which is no fault
	default:
		const why = "it answers no request that was forwarded"
		r.hooks.Dropped(m.From, why)
		if x == nil {
			r.suspect(asker, m.ID, fmt.Sprintf("corral dropped a message from the %s: %s", m.From, why))
		}
	}
}

func (r *Relay) deliver(x *exchange, response *Message) {
	response.Request = x.sent
	if x.own == nil {
		r.hooks.Message(response)
		return
	}
	delete(r.open[x.sent.From], Key(x.sent.ID))
	x.own(response)
}

// fail answers an exchange with an error, if it is still open.
func (r *Relay) fail(x *exchange, text string) {
	if r.isOpen(x) {
		x.forwarded = false
		r.deliver(x, x.sent.Error(CodeRefused, text))
	}
}

// Forward sends a message on to the other side. A request or a response whose
// exchange has ended meanwhile, as by cancellation, goes nowhere.
func (r *Relay) Forward(m *Message) {
	if m.Method == "" {
		r.forwardResponse(m)
		return
	}
	if m.IsRequest() {
		x := r.open[m.From][Key(m.ID)]
		if x == nil {
			return
		}
		x.sent = m
	} else if m.Method == Cancelled {
		m = r.cancel(m)
	}
	mayDivert := m.From == Client && r.hooks.Divert != nil && r.ended == ""
	if !mayDivert || !r.hooks.Divert(m) {
		r.Send(m)
	}
}

// cancel closes the exchange that a cancellation names, and returns that as the other side must get it.
func (r *Relay) cancel(m *Message) *Message {
	x := r.open[m.From][Key(r.publicID(m.From, m.Body.Get("requestId")))]
	if x == nil || x.own != nil {
		return m
	}
	r.abandon(x)
	if x.askedAs != nil {
		return m.WithBody(m.Body.With("requestId", x.sent.ID))
	}
	return m
}

// Send is the rest of Forward, for a request or a notification that is not to be diverted.
func (r *Relay) Send(m *Message) {
	if m.IsRequest() {
		r.sendRequest(m)
	} else {
		r.write(m.From.Other(), m.line)
	}
}

func (r *Relay) forwardResponse(m *Message) {
	asker := m.From.Other()
	x := r.open[asker][Key(m.ID)]
	if x == nil {
		return
	}
	if x.forwarded {
		r.remember(x)
	}
	delete(r.open[asker], Key(m.ID))
	r.respond(x, m)
	if asker == Client && x.sent.Method != Discover {
		r.markTold()
	}
}

func (r *Relay) sendRequest(m *Message) {
	x := r.open[m.From][Key(m.ID)]
	if x == nil {
		return
	}
	if m.From == Server { // it may send many large ones, so only what identifies them is kept
		method := strings.Clone(m.Method[:min(len(m.Method), maxID)])
		x.sent = &Message{From: Server, ID: m.ID.Clone(), Method: method}
	}
	if r.ended != "" {
		r.fail(x, r.ended)
		return
	}
	x.offset, x.forwarded = r.write(m.From.Other(), m.line)
	if !x.forwarded {
		r.fail(x, "corral: the server is not reading its input")
	} else if m.From == Client && r.watchdog == nil {
		r.watch(-1)
	}
}

// abandon closes an exchange without a response.
func (r *Relay) abandon(x *exchange) {
	delete(r.open[x.sent.From], Key(x.sent.ID))
	r.remember(x)
	if x.batch != nil {
		r.settle(x.batch, nil)
	}
}

// remember notes that a late response to x is no fault.
func (r *Relay) remember(x *exchange) {
	const kept = 256
	if x.sent.From == Client {
		r.gaveUp = time.Now()
	}
	r.cancelled = append(r.cancelled[max(len(r.cancelled)-kept, 0):], Key(x.sent.ID))
}

func (r *Relay) settle(b *batch, answer jsontext.Value) {
	if answer != nil {
		b.answers = append(b.answers, answer)
	}
	b.waiting--
	if b.waiting == 0 && len(b.answers) > 0 {
		r.write(b.asker, append(Array(b.answers), '\n'))
	}
}
