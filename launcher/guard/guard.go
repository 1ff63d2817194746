// Package guard decides what becomes of each protocol message. It is a list of
// small checks, a file each; era.go knows how the protocol's two eras differ.
//
// It runs under the relay's lock, and knows nothing of how a sandbox is made.
package guard

import (
	"time"

	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/jsonrpc"
	"corral/launcher/state"
	"corral/profiles"
)

// A Guard watches one session.
type Guard struct {
	Server  string
	Profile profiles.Profile
	Dirs    state.Dirs
	Relay   *jsonrpc.Relay
	Log     *audit.Log

	witness  Witness
	requests map[string]*request // the client's that are in flight, by id
	session  session
	zone     zone
	pins     pinning

	recent      []time.Time         // the calls of the last minute
	progress    map[string]*request // by their tokens
	answered    time.Time           // when the client last answered the server
	suspended   map[string]round    // by the token that the client has
	tasks       map[string][]digest // the prompts of each
	updates     int                 // of ours to tasks, unanswered
	untold      notes               // for the next call
	idlePrompts int                 // since the last call
}

// New returns the guard of one session. Its Relay must be set before the first message.
func New(server string, profile profiles.Profile, dirs state.Dirs, log *audit.Log) *Guard {
	return &Guard{
		Server: server, Profile: profile, Dirs: dirs, Log: log,
		witness:   absent{},
		requests:  map[string]*request{},
		progress:  map[string]*request{},
		suspended: map[string]round{},
		tasks:     map[string][]digest{},
	}
}

// A request is what the checks remember between a request and its response.
type request struct {
	asked        *jsonrpc.Message             // as the client sent it
	endWatch     func(*denials.Call) []string // set while the server works on it
	round        round
	confirmation jsonrpc.Object // the user's answer, in a modern repeat
	began, alive time.Time
	timer        *time.Timer
	refusal      string
	sent         bool // it has gone to the server
	flagged      bool
	suspended    bool     // the client is to repeat it, with answers
	stops        []func() // for when it ends
}

// A check looks at any message, and passes those that are not its business.
type check func(*Guard, *jsonrpc.Message) verdict

// checks are applied in this order.
func checks() []check {
	return []check{
		(*Guard).followSession,
		(*Guard).keepZone,
		(*Guard).noteRoots,
		(*Guard).refuseSampling,
		(*Guard).removeApps,
		(*Guard).pinInstructions,
		(*Guard).pinLists,

		// A call on its way to the server.
		(*Guard).pinCalls,
		(*Guard).limitRate,
		(*Guard).resume,
		(*Guard).refuseLabels,
		(*Guard).applyRules,
		(*Guard).confirm,
		(*Guard).keepZoneStill,
		(*Guard).refuseStale,
		(*Guard).narrowOffers,
		(*Guard).limitTime,

		// What the server asks of the client, and what it answers.
		(*Guard).screenRequest,
		(*Guard).screenRound,
		(*Guard).screenOthers,
		(*Guard).warn,
		(*Guard).markLog,
		(*Guard).admitDoubt,
		(*Guard).addWaitingNotes,
		(*Guard).explain,
		(*Guard).mask,
		(*Guard).structureNotes,
	}
}

// A verdict's zero value passes the message.
type verdict struct {
	replacement *jsonrpc.Message
	response    *jsonrpc.Message // to a request, in the other side's place
	refusal     string
	// wait takes over the message, and calls resume with the verdict on it once there is one.
	wait func(resume func(verdict))
}

func pass() verdict { return verdict{} }

func replace(m *jsonrpc.Message) verdict { return verdict{replacement: m} }

// refuse answers a request with the reason, puts the reason in a response's place, or drops a notification.
func refuse(reason string) verdict { return verdict{refusal: "corral: " + reason} }

func answer(response *jsonrpc.Message) verdict { return verdict{response: response} }

func later(wait func(resume func(verdict))) verdict { return verdict{wait: wait} }

// Inspect is the relay's hook.
func (g *Guard) Inspect(m *jsonrpc.Message) {
	if m.From == jsonrpc.Client && m.IsRequest() {
		g.requests[jsonrpc.Key(m.ID)] = &request{asked: m, began: time.Now()}
	}
	if m.From == jsonrpc.Client && m.Method == jsonrpc.Cancelled {
		g.end(m.Body.Get("requestId"), nil)
	}
	g.apply(m, pass(), checks())
}

// of returns the client's request that m is or answers, or nil.
func (g *Guard) of(m *jsonrpc.Message) *request {
	if m.ID == nil || (m.From == jsonrpc.Client) != m.IsRequest() {
		return nil
	}
	return g.requests[jsonrpc.Key(m.ID)]
}

// apply acts on a verdict, and goes on with the remaining checks.
func (g *Guard) apply(m *jsonrpc.Message, v verdict, rest []check) {
	for {
		if v.refusal != "" && g.of(m) != nil {
			g.of(m).refusal = v.refusal
		}
		switch {
		case v.response != nil:
			g.apply(v.response, pass(), checks())
			return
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
			m = withheld(m, v.refusal)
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
	if r := g.of(m); r != nil && m.IsRequest() {
		r.sent = true
	}
	g.Relay.Forward(m)
	if m.From == jsonrpc.Server && m.Request != nil {
		g.end(m.ID, m)
	}
}

// end forgets a request of the client's.
func (g *Guard) end(id []byte, response *jsonrpc.Message) {
	if r := g.requests[jsonrpc.Key(id)]; r != nil {
		delete(g.requests, jsonrpc.Key(id))
		g.record(r, response)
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

// refuseCall logs why a call is refused, and tells the model.
func (g *Guard) refuseCall(call *jsonrpc.Message, why string) verdict {
	g.deny(audit.Call, call.Method, subject(call), why)
	return refuse(why)
}
