package guard

import (
	"fmt"
	"time"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
)

// limitRate refuses calls beyond the profile's number in any minute.
func (g *Guard) limitRate(m *jsonrpc.Message) verdict {
	limit := g.Profile.Limits.Rate()
	if m.From != jsonrpc.Client || !isCall(m) || limit == 0 {
		return pass()
	}
	for len(g.recent) > 0 && time.Since(g.recent[0]) > time.Minute {
		g.recent = g.recent[1:]
	}
	if len(g.recent) >= limit {
		return g.refuseCall(m, fmt.Sprintf("the user's profile allows this server %d calls a minute (limits.calls_per_minute); wait, and try again", limit))
	}
	g.recent = append(g.recent, time.Now())
	return pass()
}

// limitTime ends a request that has had neither an answer nor progress for too long.
func (g *Guard) limitTime(m *jsonrpc.Message) verdict {
	switch r := g.of(m); {
	case m.From == jsonrpc.Server && m.Method == "notifications/progress":
		if r := g.progress[jsonrpc.Key(m.Body.Get("progressToken"))]; r != nil {
			r.alive = time.Now()
		}
	case m.From == jsonrpc.Client && m.Request != nil && (m.Request.Method == elicit || m.Request.Method == sample):
		g.answered = time.Now()
	// These wait by design.
	case r != nil && m.IsRequest() && m.Method != jsonrpc.Subscribe && m.Method != "tasks/result" && !isHello(m):
		if token := object(m.Body.Get("_meta")).Get("progressToken"); token != nil {
			g.progress[jsonrpc.Key(token)] = r
			r.stops = append(r.stops, func() { delete(g.progress, jsonrpc.Key(token)) })
		}
		r.alive = time.Now()
		g.arm(r, m, g.Profile.Limits.Timeout())
		r.stops = append(r.stops, func() { r.timer.Stop() })
	}
	return pass()
}

func (g *Guard) arm(r *request, m *jsonrpc.Message, wait time.Duration) {
	r.timer = g.Relay.Later(wait, func() {
		limit := g.Profile.Limits.Timeout()
		left := limit - min(time.Since(r.alive), time.Since(g.answered))
		switch {
		case g.of(m) != r:
		case g.Relay.Awaits(jsonrpc.Server, elicit): // the user is being asked
			g.arm(r, m, limit)
		case left > 0:
			g.arm(r, m, left)
		default:
			why := fmt.Sprintf("the server gave no answer and no progress for %v (limits.call_timeout), so the request was cancelled", limit)
			g.deny(audit.Call, m.Method, subject(m), why)
			if m.Method == callTool {
				why += ". " + mayHaveRun
			}
			g.apply(m, refuse(why), nil)
			g.Relay.Forward(jsonrpc.Notification(jsonrpc.Client, jsonrpc.Cancelled, jsonrpc.Object{{Name: "requestId", Value: m.ID}, {Name: "reason", Value: jsonrpc.Quote("timeout")}}))
		}
	})
}
