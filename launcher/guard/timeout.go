package guard

import (
	"fmt"
	"time"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/profiles"
)

// timeLimit ends a request that has had neither an answer nor progress for too long.
// Time that the client takes to answer the server or corral does not count.
type timeLimit struct {
	limits     *profiles.Limits
	requests   inFlight
	asking     *asking
	refuseLate func(request *jsonrpc.Message, why string)
	relay      relayFunc
	log        logbook

	byToken  map[string]*clock // of the requests that asked for progress
	answered time.Time         // when the client last answered the server
}

func newTimeLimit(
	limits *profiles.Limits, requests inFlight, asking *asking,
	refuseLate func(*jsonrpc.Message, string), relay relayFunc, log logbook,
) *timeLimit {
	return &timeLimit{
		limits: limits, requests: requests, asking: asking, refuseLate: refuseLate, relay: relay, log: log,
		byToken: map[string]*clock{},
	}
}

// A clock times one request.
type clock struct {
	request *request
	sent    *jsonrpc.Message // as the server got it
	alive   time.Time        // its last sign of life
	timer   *time.Timer
}

func (l *timeLimit) check(m *jsonrpc.Message) verdict {
	r := l.requests.of(m)
	answersQuestion := mcp.Answered(m) == mcp.Elicit || mcp.Answered(m) == mcp.Sample
	switch {
	case m.From == jsonrpc.Server && m.Method == mcp.Progress:
		if c := l.byToken[jsonrpc.Key(mcp.ProgressToken(m))]; c != nil {
			c.alive = time.Now()
		}
	case m.From == jsonrpc.Client && answersQuestion:
		l.answered = time.Now()
	case r != nil && m.IsRequest() && !mcp.WaitsByDesign(m):
		l.start(&clock{request: r, sent: m, alive: time.Now()})
	}
	return pass()
}

func (l *timeLimit) start(c *clock) {
	if token := mcp.ProgressToken(c.sent); token != nil {
		l.byToken[jsonrpc.Key(token)] = c
		c.request.onEnd(func() { delete(l.byToken, jsonrpc.Key(token)) })
	}
	l.lookAfter(l.limits.Timeout(), c)
	c.request.onEnd(func() { c.timer.Stop() })
}

func (l *timeLimit) lookAfter(wait time.Duration, c *clock) {
	c.timer = l.relay().Later(wait, func() { l.look(c) })
}

func (l *timeLimit) look(c *clock) {
	if l.requests.of(c.sent) != c.request { // it ended while the timer waited for the lock
		return
	}
	limit := l.limits.Timeout()
	left := limit - min(time.Since(c.alive), time.Since(l.answered), time.Since(l.asking.answered))
	userIsAsked := l.relay().Awaits(jsonrpc.Server, mcp.Elicit) || len(l.asking.open) > 0
	switch {
	case userIsAsked:
		l.lookAfter(limit, c)
	case left > 0:
		l.lookAfter(left, c)
	default:
		l.cancel(c.sent, limit)
	}
}

func (l *timeLimit) cancel(m *jsonrpc.Message, limit time.Duration) {
	why := fmt.Sprintf("the server gave no answer and no progress for %v (limits.call_timeout), so the request was cancelled", limit)
	l.log.deny(audit.Call, m.Method, mcp.Subject(m), why)
	if m.Method == mcp.CallTool {
		why += ". " + mayHaveRun
	}
	l.refuseLate(m, why)
	l.relay().Forward(mcp.Cancellation(m, "timeout"))
}
