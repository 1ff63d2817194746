package guard

import (
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/ask"
	"corral/launcher/jsonrpc"
)

// In the modern era a question ends the request, and the client repeats the call
// with its answers and a state. The client gets a token of ours for that state,
// good for one repeat of the same call, so a server can forge none of this.

const (
	maxRounds    = 10
	maxSuspended = 256
	maxState     = 1 << 20
	roundTime    = time.Hour
	confirmKey   = "corral_confirm"
)

// A round is what one call carries from request to request.
type round struct {
	call    digest
	last    *request
	expires time.Time
	number  int
	prompts int
	notes   notes // for its last result

	asked     bool // the answer to come is to corral's question
	confirmed bool
	state     jsontext.Value // the server's
	answers   jsonrpc.Object // to be given beside the client's, or in their place if asked
}

type digest = [sha256.Size]byte

func identify(m *jsonrpc.Message) digest {
	return sha256.Sum256([]byte(ask.Call{Name: m.Method + " " + subject(m), Arguments: arguments(m)}.ID()))
}

// suspend returns the state to give the client for the round of request.
func (g *Guard) suspend(request *jsonrpc.Message, r round) jsontext.Value {
	oldest := ""
	for token, old := range g.suspended {
		if oldest == "" || old.expires.Before(g.suspended[oldest].expires) {
			oldest = token
		}
	}
	if len(g.suspended) >= maxSuspended {
		g.abandon(oldest)
	}
	r.last = g.of(request)
	r.last.suspended = true
	token := "corral-" + rand.Text()
	r.call, r.expires, r.state = identify(request), time.Now().Add(roundTime), r.state.Clone()
	g.suspended[token] = r
	return jsonrpc.Quote(token)
}

// abandon logs a call that the client did not repeat: the server may have acted on it.
func (g *Guard) abandon(token string) {
	if round, known := g.suspended[token]; known {
		delete(g.suspended, token)
		g.record(round.last, nil)
	}
}

// Close ends the calls that still wait for the client.
func (g *Guard) Close() {
	g.keep(g.pins.unsaved...)
	for token := range g.suspended {
		g.abandon(token)
	}
}

// resume takes up the round that a repeated call belongs to.
func (g *Guard) resume(m *jsonrpc.Message) verdict {
	r := g.of(m)
	if r == nil || !m.IsRequest() || !isCall(m) || m.Body.Get("requestState") == nil || m.Body.Get("requestState").Kind() == 'n' {
		return pass()
	}
	token := m.Body.Text("requestState")
	round, known := g.suspended[token]
	if !known || round.call != identify(m) || time.Now().After(round.expires) {
		g.abandon(token)
		return g.refuseCall(m, "this call's requestState is spent, has expired, or belongs to another call; start the call again")
	}
	delete(g.suspended, token)
	answers := object(m.Body.Get("inputResponses"))
	if round.asked {
		r.confirmation, answers = object(answers.Get(confirmKey)), nil
	}
	r.round = round
	return replace(m.WithBody(withAnswers(m.Body, round.state, answers, round.answers)))
}

func withAnswers(params jsonrpc.Object, state jsontext.Value, answers, ours jsonrpc.Object) jsonrpc.Object {
	for _, answer := range ours {
		answers = answers.With(answer.Name, answer.Value)
	}
	if params = params.With("requestState", state); len(answers) == 0 {
		return params.With("inputResponses", nil)
	}
	return params.With("inputResponses", answers.JSON())
}

// askUser puts a form of corral's to the user, and has decide judge the answer.
// In the modern era that happens when the call is repeated.
func (g *Guard) askUser(m *jsonrpc.Message, form jsonrpc.Object, decide func(answer jsonrpc.Object) verdict) verdict {
	r := g.of(m)
	if isModern(m) {
		round := r.round
		round.asked, round.answers = true, object(m.Body.Get("inputResponses"))
		ask := jsonrpc.Object{{Name: "method", Value: jsonrpc.Quote(elicit)}, {Name: "params", Value: form.With("mode", jsonrpc.Quote("form")).JSON()}}
		return answer(m.Result(jsonrpc.Object{
			{Name: "resultType", Value: jsonrpc.Quote("input_required")},
			{Name: "inputRequests", Value: jsonrpc.Object{{Name: confirmKey, Value: ask.JSON()}}.JSON()},
			{Name: "requestState", Value: g.suspend(m, round)},
		}))
	}
	return later(func(resume func(verdict)) {
		r.stops = append(r.stops, g.Relay.Ask(jsonrpc.Client, elicit, form, func(response *jsonrpc.Message) { resume(decide(response.Body)) }))
	})
}

// screenRound looks at what a call's result asks of the client.
func (g *Guard) screenRound(m *jsonrpc.Message) verdict {
	r := g.of(m)
	if r == nil || m.Request == nil || m.Own || m.Failed || !isCall(m.Request) || m.Body.Get("inputRequests") == nil && m.Body.Get("requestState") == nil || isTask(m.Body) {
		return pass()
	}
	round := &r.round
	round.number, round.asked, round.state = round.number+1, false, m.Body.Get("requestState")
	if round.number > maxRounds || len(round.state) > maxState {
		return g.refuseCall(m.Request, "the server asked for input too often in one call, or with too large a state")
	}
	kept, declined, why := g.screenInputs(m.Body.Get("inputRequests"), func(jsonrpc.Member) bool { return spend(&round.prompts) })
	if round.answers = declined; why != "" {
		return refuse(why)
	}
	if len(kept) > 0 || len(declined) == 0 {
		body := m.Body.With("requestState", g.suspend(m.Request, *round))
		if len(kept) > 0 {
			body = body.With("inputRequests", kept.JSON())
		}
		return replace(m.WithBody(body))
	}
	// The client has nothing to be asked, so the repeat is ours to make.
	return later(func(func(verdict)) {
		r.stops = append(r.stops, g.Relay.Ask(jsonrpc.Server, m.Request.Method, withAnswers(m.Request.Body, round.state, nil, declined), func(next *jsonrpc.Message) {
			g.apply(next.Answering(m.Request), pass(), checks())
		}))
	})
}
