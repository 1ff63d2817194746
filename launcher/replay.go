package launcher

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

const (
	// askRootsTime is how long a server that is known to ask for the client's folders is given to do so.
	askRootsTime = 2 * time.Second
	// answerRootsTime is how long the client is given to name them.
	answerRootsTime = 10 * time.Second
	// takeRootsTime is how long the server is given to act on them, if it does not come to rest sooner.
	takeRootsTime = 3 * time.Second
	rootsPollTime = 5 * time.Millisecond
	maxPages      = 200
)

// A replay brings a new run to where the client believes the server to be. Its
// requests go under corral's own ids, so the client sees none of the answers.
type replay struct {
	*session
	of *run
}

// A watchable is a Server on this machine, which can be seen to have nothing left to do.
type watchable interface{ AwaitRest(limit time.Duration) }

func (s *session) replay(r *run) {
	p := replay{s, r}
	if s.history.greeting == nil {
		p.resume()
	} else {
		p.greet()
	}
}

// current reports whether the run is still the one that is being replayed to.
func (p replay) current() bool { return p.run == p.of && p.phase == replaying }

// ask repeats a request of the client's, and calls then with the server's response.
// A request that is never answered is dropped, or the server would seem to be at work for ever.
func (p replay) ask(request *jsonrpc.Message, then func(*jsonrpc.Message)) {
	var deadline *time.Timer
	own := p.relay.Own(jsonrpc.Server, request.Method, request.Body, func(response *jsonrpc.Message) {
		deadline.Stop()
		if !response.Own && p.run == p.of {
			then(response)
		}
	})
	deadline = p.relay.Later(p.launch.Plan.Profile.Limits.Timeout(), func() {
		p.relay.Respond(own, own.Error(jsonrpc.CodeRefused, "no answer"))
	})
	p.relay.Send(own)
}

// insist is ask for a request that the replay cannot go on without.
func (p replay) insist(request *jsonrpc.Message, what string, then func(*jsonrpc.Message)) {
	limit := p.launch.Plan.Profile.Limits.Timeout()
	watchdog := p.relay.Later(limit, func() {
		if p.current() {
			p.of.giveUp("it did not answer " + what + " in " + limit.String())
		}
	})
	p.ask(request, func(response *jsonrpc.Message) {
		watchdog.Stop()
		then(response)
	})
}

func (p replay) greet() {
	p.insist(p.history.greeting, "its greeting", func(response *jsonrpc.Message) {
		if response.Failed || mcp.AgreedVersion(response) != mcp.AgreedVersion(p.history.greeted) {
			p.refuseOther()
			return
		}
		if !p.history.initialized {
			p.resume()
			return
		}
		p.relay.Send(jsonrpc.Notification(jsonrpc.Client, mcp.Initialized, nil))
		p.awaitRoots()
	})
}

// refuseOther ends the session: the client has agreed on a protocol with a server that is no more.
func (p replay) refuseOther() {
	p.of.launch.Book.ForgetAnswers()
	why := hint.Errorf("the server %q no longer accepts the greeting that this session began with", p.name).
		Hint("restart the server in your client")
	p.stderr.Say(term.Error(why))
	p.end(ending{status: 1, why: why, quiet: true})
}

// awaitRoots lets the server learn the client's folders first, as it would have long before any call.
func (p replay) awaitRoots() {
	client, _ := mcp.ClientOf(p.history.greeting)
	if !client.OffersRoots() || !p.of.launch.Book.AsksRoots() {
		p.resume()
		return
	}
	began := time.Now()
	var poll func()
	poll = func() {
		toAsk := !p.of.askedRoots && time.Since(began) < askRootsTime
		toAnswer := p.relay.Awaits(jsonrpc.Server, mcp.ListRoots) && time.Since(began) < answerRootsTime
		switch {
		case !p.current():
			return
		case toAsk || toAnswer:
			p.relay.Later(rootsPollTime, poll)
		default:
			go p.awaitRest()
		}
	}
	poll()
}

// awaitRest lets the server act on the folders. It would take calls meanwhile,
// and the protocol has no way for it to say that it has done.
func (p replay) awaitRest() {
	if server, can := p.of.Server.(watchable); can {
		server.AwaitRest(takeRootsTime)
	}
	p.relay.Do(p.resume)
}

// resume repeats what the client has set up.
func (p replay) resume() {
	var settings []*jsonrpc.Message
	if p.history.logLevel != nil {
		settings = append(settings, p.history.logLevel)
	}
	for _, uri := range slices.Sorted(maps.Keys(p.history.resources)) {
		settings = append(settings, p.history.resources[uri])
	}
	p.restore(settings)
}

// restore waits for each answer, as the client did: a server may work on requests in any order.
func (p replay) restore(settings []*jsonrpc.Message) {
	switch {
	case !p.current():
		return
	case len(settings) == 0:
		p.finish()
	default:
		p.insist(settings[0], settings[0].Method, func(*jsonrpc.Message) { p.restore(settings[1:]) })
	}
}

// finish lets the client's waiting requests go on.
func (p replay) finish() {
	p.history.dropClosed(p.relay.IsOpen)
	for _, request := range p.history.subscriptions {
		p.relay.Send(request) // under its own id, which the server's notices will carry
	}
	// Each list is read again, so that learn finds what has changed. The
	// guard reads that of tools itself, to check the pins before the first call.
	for _, list := range mcp.Lists() {
		told, has := p.history.told[list]
		leftToGuard := list == mcp.Tools && p.guard.ListsTools()
		if has && !leftToGuard {
			p.list(told.request, maxPages)
		}
	}
	p.becomeReady()
}

func (p replay) list(request *jsonrpc.Message, pagesLeft int) {
	p.ask(request, func(page *jsonrpc.Message) {
		next := mcp.NextCursor(page.Body)
		leadsOn := next != nil && !bytes.Equal(next, mcp.Cursor(request)) // some servers end every page with ""
		if leadsOn && !page.Failed && pagesLeft > 1 {
			p.list(request.WithBody(mcp.WithCursor(request.Body, next)), pagesLeft-1)
		}
	})
}
