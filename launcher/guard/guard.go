// Package guard decides what becomes of each protocol message. It is a list of
// small checks, a file each; era.go knows how the protocol's two eras differ.
//
// It runs under the relay's lock, and knows nothing of how a sandbox is made.
package guard

import (
	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/relay"
	"corral/launcher/store"
	"corral/profiles"
)

// A Guard watches one session.
type Guard struct {
	Server  string
	Profile profiles.Profile
	Dirs    store.Dirs
	Relay   *relay.Relay
	Log     *audit.Log
	Journal *denials.Journal
	// Flush returns once the journal has the sandbox's denials.
	Flush func(thorough bool)

	requests map[string]*request // the client's that are in flight, by id
	session  session
	zone     zone
	pins     pinning
}

// A request is what the checks remember between a request and its response.
type request struct {
	asked *relay.Message // as the client sent it
	span  *denials.Span
	stops []func() // for when it ends
}

// A check looks at any message, and passes those that are not its business.
type check func(*Guard, *relay.Message) verdict

// checks are applied in this order.
func checks() []check {
	return []check{
		(*Guard).followSession,
		(*Guard).keepZone,
		(*Guard).noteRoots,
		(*Guard).pinInstructions,
		(*Guard).pinLists,
		(*Guard).pinCalls,
		(*Guard).keepZoneStill,
		(*Guard).explain,
	}
}

// A verdict's zero value passes the message.
type verdict struct {
	replacement *relay.Message
	refusal     string
	// wait takes over the message, and calls resume with the verdict on it once there is one.
	wait func(resume func(verdict))
}

func pass() verdict { return verdict{} }

func replace(m *relay.Message) verdict { return verdict{replacement: m} }

// refuse answers a request with the reason, puts the reason in a response's place, or drops a notification.
func refuse(reason string) verdict { return verdict{refusal: "corral: " + reason} }

func later(wait func(resume func(verdict))) verdict { return verdict{wait: wait} }

// Inspect is the relay's hook.
func (g *Guard) Inspect(m *relay.Message) {
	if m.From == relay.Client && m.IsRequest() {
		if g.requests == nil {
			g.requests = map[string]*request{}
		}
		g.requests[relay.Key(m.ID)] = &request{asked: m}
	}
	if m.From == relay.Client && m.Method == relay.Cancelled {
		g.end(m.Body.Get("requestId"))
	}
	g.apply(m, pass(), checks())
}

// of returns the client's request that m is or answers, or nil.
func (g *Guard) of(m *relay.Message) *request {
	if m.ID == nil || (m.From == relay.Client) != m.IsRequest() {
		return nil
	}
	return g.requests[relay.Key(m.ID)]
}

// apply acts on a verdict, and goes on with the remaining checks.
func (g *Guard) apply(m *relay.Message, v verdict, rest []check) {
	for {
		switch {
		case v.wait != nil:
			r := g.of(m)
			v.wait(func(v verdict) {
				if g.of(m) == r { // or it was cancelled meanwhile
					g.apply(m, v, rest)
				}
			})
			return
		case v.refusal != "" && m.IsRequest():
			g.apply(refusal(m, v.refusal), pass(), checks())
			return
		case v.refusal != "" && m.Request != nil:
			m = refusal(m.Request, v.refusal)
		case v.refusal != "":
			return
		case v.replacement != nil:
			m = v.replacement
		}
		if len(rest) == 0 {
			break
		}
		v, rest = rest[0](g, m), rest[1:]
	}
	g.Relay.Forward(m)
	if m.From == relay.Server && m.Request != nil {
		g.end(m.ID)
	}
}

// end forgets a request of the client's.
func (g *Guard) end(id []byte) {
	if r := g.requests[relay.Key(id)]; r != nil {
		delete(g.requests, relay.Key(id))
		for _, stop := range r.stops {
			stop()
		}
	}
}

// Reload takes up what the user has approved or chosen since, and tells the client if that changes its lists.
func (g *Guard) Reload(profile profiles.Profile) {
	before := g.Profile.Canonical()
	g.Profile = profile
	if zone, pins := g.reloadZone(), g.reloadPins(); zone || pins || profile.Canonical() != before {
		g.pins.forgetLists()
		g.announce("tools", "prompts", "resources")
	}
}

func (g *Guard) deny(kind, action, target, reason string) {
	g.Log.Add(audit.Event{Event: audit.Denied, Kind: kind, Action: action, Target: target, Reason: reason})
}
