// Package guard decides what becomes of each protocol message. New lists its checks in
// their order. Each is a small type in a file of its own, and holds only what it needs.
//
// It runs under the relay's lock. It knows nothing of how a sandbox is made, and
// leaves the protocol's keys and eras to package mcp.
package guard

import (
	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/flow"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/state"
	"corral/profiles"
)

// A Guard watches one session. Once messages flow, its methods need the relay's lock.
type Guard struct {
	Relay *jsonrpc.Relay
	// AwaitServer calls then once a server can take a call, or with why none can. By default one always can.
	AwaitServer func(then func(error))
	// Objected is called whenever a definition or a whole list is withheld.
	Objected func()

	checks   []check
	profile  profiles.Profile // the checks point at its sections, and so see a Reload at once
	requests inFlight
	running  running
	recorder recorder

	// The checks that also hear of what is no message.
	session       *session
	zone          *zone
	approvals     *approvals
	instructions  *instructions
	lists         *lists
	rounds        *rounds
	notes         *notes
	asking        *asking
	linkQuestions *linkQuestions
	flows         *flows
	schemas       *schemas
}

// A check looks at any message, and passes those that are not its business.
type check func(*jsonrpc.Message) verdict

// A relayFunc returns the relay, which is made after the checks.
type relayFunc func() *jsonrpc.Relay

// New returns the guard of one session. Its Relay must be set before the first message.
func New(server string, profile profiles.Profile, dirs state.Dirs, auditLog *audit.Log) *Guard {
	g := &Guard{profile: profile, requests: inFlight{}, running: running{absent{}}}
	g.AwaitServer = func(then func(error)) { then(nil) }
	g.Objected = func() {}
	var (
		relay    = func() *jsonrpc.Relay { return g.Relay }
		log      = logbook{auditLog}
		requests = g.requests
		run      = &g.running
		tools    = &g.profile.Tools
		client   = &g.profile.Client
		limits   = &g.profile.Limits
	)
	g.recorder = recorder{settings: &g.profile.Log, run: run, log: log}
	offers := offers{client: client, log: log}
	g.session = &session{offers: offers, requests: requests, relay: relay}
	g.zone = &zone{server: server, own: &g.profile.Zone, dirs: dirs, log: log}
	g.approvals = newApprovals(server, tools, dirs, func() { g.Objected() }, log)
	g.instructions = &instructions{approvals: g.approvals}
	g.lists = newLists(tools, g.approvals, g.instructions, g.zone, &placeholder{server: server, session: g.session}, log)
	notes := &notes{requests: requests, run: run}
	g.notes = notes
	prompts := &prompts{server: server, client: client, offers: offers, notes: notes, run: run, log: log}
	g.rounds = newRounds(requests, prompts, g.recorder, relay, log)
	channels := channels{relay: relay, parked: parkedCalls{}}
	g.asking = &asking{server: server, dirs: dirs, requests: requests, session: g.session, channels: channels, relay: relay, log: log}
	g.linkQuestions = &linkQuestions{profile: &g.profile, asking: g.asking, notes: notes, log: log}
	g.flows = &flows{server: server, dirs: dirs, requests: requests, asking: g.asking, log: log}
	confirmation := confirmation{
		server: server, tools: tools, dirs: dirs, requests: requests, session: g.session, rounds: g.rounds, channels: channels, log: log,
	}
	g.schemas = newSchemas(tools, g.approvals, requests, log)

	g.checks = []check{
		g.session.follow,
		g.linkQuestions.check,
		g.zone.check,
		roots{run}.check,
		offers.refuseSampling,
		apps{client, log}.check,
		g.instructions.check,
		g.lists.check,

		// A call on its way to the server.
		awake{func(then func(error)) { g.AwaitServer(then) }, requests, run}.check,
		newCallable(tools, g.lists, g.session, requests, run, relay, log).check,
		(&rateLimit{limits: limits, log: log}).check,
		g.rounds.resume,
		labels{log}.check,
		g.schemas.checkCall,
		rules{tools, dirs.Home, log}.check,
		g.flows.check,
		confirmation.check,
		g.zone.checkAgain,
		staleness{requests, log}.check,
		offers.narrow,
		newTimeLimit(limits, requests, g.asking, g.refuseLate, relay, log).check,

		// What the server asks of the client, and what it answers.
		(&directPrompts{prompts: prompts, requests: requests}).check,
		g.rounds.screen,
		links{server, prompts}.check,
		newTasks(prompts, g.session, relay).check,
		g.schemas.checkResult, // before anything of corral's is added to a result
		g.flows.keep,
		warning{requests, log}.check,
		logMark{server}.check,
		doubt{requests}.check,
		notes.addWaiting,
		newExplanation(requests, run).check,
		g.asking.check,
		masking{run}.check,
		g.keepResult,
		notes.structure,
	}
	return g
}

// Inspect is the relay's hook.
func (g *Guard) Inspect(m *jsonrpc.Message) {
	if g.takeRepeat(m) {
		return
	}
	if m.From == jsonrpc.Client && m.IsRequest() {
		g.requests.begin(m)
	}
	if m.From == jsonrpc.Client && m.Method == mcp.Cancelled {
		if first := g.Relay.Resumed(mcp.CancelledID(m)); first != nil {
			m = mcp.WithCancelledID(m, first)
		}
		g.end(mcp.CancelledID(m), nil)
	}
	g.apply(m, pass(), g.checks)
}

// apply acts on a verdict, and goes on with the remaining checks. A response
// that the guard makes itself begins again at the first.
func (g *Guard) apply(m *jsonrpc.Message, v verdict, rest []check) {
	for {
		if r := g.requests.of(m); r != nil && v.refusal != "" {
			r.refusal = v.refusal
		}
		switch {
		case v.response != nil:
			g.apply(v.response, pass(), g.checks)
			return
		case v.wait != nil:
			g.await(m, v, rest)
			return
		case v.refusal != "" && m.IsRequest():
			g.apply(mcp.Refusal(m, v.refusal), pass(), g.checks)
			return
		case v.refusal != "" && m.Request != nil:
			m = withheld(m, v.refusal)
		case v.refusal != "":
			return
		case v.replacement != nil:
			m = v.replacement
		}
		if len(rest) == 0 {
			g.forward(m)
			return
		}
		v = rest[0](m)
		rest = rest[1:]
	}
}

// await goes on when a check has its verdict, unless the request was cancelled meanwhile.
func (g *Guard) await(m *jsonrpc.Message, pending verdict, rest []check) {
	r := g.requests.of(m)
	pending.wait(func(v verdict) {
		if g.requests.of(m) == r {
			g.apply(m, v, rest)
		}
	})
}

// refuseLate answers a request that has already gone to the server.
func (g *Guard) refuseLate(request *jsonrpc.Message, why string) { g.apply(request, refuse(why), nil) }

func (g *Guard) forward(m *jsonrpc.Message) {
	if r := g.requests.of(m); r != nil && m.IsRequest() {
		r.sent = true
	}
	g.Relay.Forward(m)
	if m.From == jsonrpc.Server && m.Request != nil {
		g.end(m.ID, m)
	}
}

// end logs and forgets a request of the client's. The response is nil if it was cancelled.
func (g *Guard) end(id jsontext.Value, response *jsonrpc.Message) {
	r := g.requests.remove(id)
	if r == nil {
		return
	}
	g.recorder.record(r, response)
	g.asking.channels.parked.end(r)
	for _, stop := range r.stops {
		stop()
	}
}

// Attach gives the guard the witness of a server that has started. Since this run may
// define other things than the last, no call passes on the strength of an earlier list.
func (g *Guard) Attach(witness Witness) {
	g.running.Witness = witness
	g.lists.outdate()
}

// Reload takes up what the user has approved or chosen since, and tells the client if that changes its lists.
func (g *Guard) Reload(profile profiles.Profile) {
	profileChanged := profile.Canonical() != g.profile.Canonical()
	g.profile = profile
	zoneChanged := g.zone.reload()
	pinsChanged := g.approvals.reload()
	g.instructions.reload()
	if profileChanged || zoneChanged || pinsChanged {
		g.lists.forget()
		g.session.announce(mcp.Tools, mcp.Prompts, mcp.Resources)
	}
}

// Announce tells the client that lists have changed.
func (g *Guard) Announce(changed ...mcp.List) { g.session.announce(changed...) }

// ListsTools reports whether the guard is about to read the list of tools itself, for a call that waits.
func (g *Guard) ListsTools() bool {
	for _, r := range g.requests {
		if r.asked.Method == mcp.CallTool && r.run == nil {
			return true
		}
	}
	return false
}

// AskFor has the guard ask the user for what the server is refused during a call.
func (g *Guard) AskFor(grants Grants) { g.asking.grants = grants }

// WatchFlows has the guard keep the server's results in the store, and look for other servers' in its calls.
func (g *Guard) WatchFlows(store *flow.Store, standing func() Standing) {
	g.flows.store = store
	g.flows.standing = standing
}

// StopAsking is for when the client has finished. What waits for the user goes on without them.
func (g *Guard) StopAsking() { g.asking.stop() }

// Close stores what was withheld, ends the calls that still wait for the client, and lets the last check finish.
func (g *Guard) Close() {
	g.StopAsking()
	g.approvals.save()
	g.rounds.abandonAll()
	g.schemas.checking.Wait()
}
