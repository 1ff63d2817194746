package guard

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/ask"
	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

const (
	maxRounds    = 10
	maxSuspended = 256
	maxState     = 1 << 20
	roundTime    = time.Hour
	confirmKey   = "corral_confirm" // the name of corral's own input
)

// rounds follows the calls that a question ends, and that the client repeats with its
// answers and a state. The client gets a token of corral's for that state, good for one
// repeat of the same call, so a server can forge none of this.
type rounds struct {
	requests inFlight
	prompts  *prompts
	recorder recorder
	relay    relayFunc
	log      logbook

	suspended map[string]suspension // by token
}

func newRounds(requests inFlight, prompts *prompts, recorder recorder, relay relayFunc, log logbook) *rounds {
	return &rounds{
		requests: requests, prompts: prompts, recorder: recorder, relay: relay, log: log, suspended: map[string]suspension{},
	}
}

// A round is what one call carries from request to request.
type round struct {
	number    int
	prompts   budget
	questions questions
	notes     noteList // for its last result

	asked     bool       // the question was corral's
	reply     mcp.Answer // the user's to that question
	confirmed bool
	cleared   bool // its flows have been let through

	state   jsontext.Value // the server's
	answers mcp.Answers    // to be given beside the client's, or in their place if asked
}

// A suspension is a call that waits to be repeated.
type suspension struct {
	round   round
	call    string // its identity
	last    *request
	expires time.Time
}

// identify is equal for calls that differ only in their round, and in the layout of their arguments.
func identify(call *jsonrpc.Message) string {
	return ask.Call{Name: call.Method + " " + mcp.Subject(call), Arguments: argumentText(call)}.ID()
}

// suspend returns the token with which the client can repeat a call.
func (rs *rounds) suspend(call *jsonrpc.Message, next round) (token string) {
	if len(rs.suspended) >= maxSuspended {
		rs.abandon(rs.oldest())
	}
	last := rs.requests.of(call)
	last.suspended = true
	next.state = next.state.Clone() // or it would keep its whole line alive
	token = "corral-" + rand.Text()
	rs.suspended[token] = suspension{round: next, call: identify(call), last: last, expires: time.Now().Add(roundTime)}
	return token
}

func (rs *rounds) oldest() (oldest string) {
	for token, s := range rs.suspended {
		if oldest == "" || s.expires.Before(rs.suspended[oldest].expires) {
			oldest = token
		}
	}
	return oldest
}

// abandon logs a call that the client did not repeat: the server may have acted on it.
func (rs *rounds) abandon(token string) {
	if s, known := rs.suspended[token]; known {
		delete(rs.suspended, token)
		rs.recorder.record(s.last, nil)
	}
}

func (rs *rounds) abandonAll() {
	for token := range rs.suspended {
		rs.abandon(token)
	}
}

// resume takes up the round that a repeated call belongs to.
func (rs *rounds) resume(m *jsonrpc.Message) verdict {
	r := rs.requests.ofCall(m)
	if r == nil || !mcp.IsRepeat(m) {
		return pass()
	}
	token := jsonrpc.Unquote(mcp.State(m))
	s, known := rs.suspended[token]
	if !known || s.call != identify(m) || time.Now().After(s.expires) {
		rs.abandon(token)
		why := "this call's requestState is spent, has expired, or belongs to another call; start the call again"
		if strings.HasPrefix(token, parkedPrefix) {
			why = "this call's requestState is spent, has expired, or belongs to another call, so the answer was not taken. " + mayHaveRun
		}
		rs.log.deny(audit.Call, m.Method, mcp.Subject(m), why)
		return answer(m.Error(mcp.CodeInvalidParams, "corral: "+why)) // the client's fault, so no tool's result
	}
	delete(rs.suspended, token)
	r.round = s.round
	answers := mcp.AnswersOf(m)
	if r.round.asked {
		r.round.reply = answers.To(confirmKey)
		answers = nil // the server asked for none of them
	}
	return replace(m.WithBody(mcp.Repeat(m, r.round.state, answers.Overridden(r.round.answers))))
}

// askUser puts a form of corral's to the user, and has decide judge the reply. If the
// call goes in rounds, decide is not called: the reply comes with the repeat, in its round.
func (rs *rounds) askUser(call *jsonrpc.Message, form mcp.Elicitation, decide func(mcp.Answer) verdict) verdict {
	r := rs.requests.of(call)
	if mcp.GoesInRounds(call) {
		next := r.round
		next.asked = true
		next.answers = mcp.AnswersOf(call)
		return answer(mcp.AskInRound(call, confirmKey, form, rs.suspend(call, next)))
	}
	return later(func(resume func(verdict)) {
		withdraw := rs.relay().Ask(jsonrpc.Client, mcp.Elicit, form.Params(), func(response *jsonrpc.Message) {
			resume(decide(mcp.Answer(response.Body)))
		})
		r.onEnd(withdraw)
	})
}

// isCallResult reports whether the inputs in a message are those of a round. All others count as a task's.
func isCallResult(m *jsonrpc.Message) bool {
	return mcp.AnswersCall(m) && !m.Failed && !mcp.IsTask(m)
}

// screen looks at what a call's result asks of the client.
func (rs *rounds) screen(m *jsonrpc.Message) verdict {
	r := rs.requests.of(m)
	if r == nil || m.Own || !isCallResult(m) || !mcp.IsUnfinished(m) {
		return pass()
	}
	r.round.number++
	r.round.asked = false
	r.round.state = mcp.State(m)
	if r.round.number > maxRounds || len(r.round.state) > maxState {
		return rs.log.refuseCall(m.Request, "the server asked for input too often in one call, or with too large a state")
	}
	kept, declined, why := rs.prompts.screenInputs(m, func(mcp.Input) bool { return r.round.prompts.spend() })
	r.round.answers = declined
	if why != "" {
		return refuse(why)
	}
	if len(kept) == 0 && len(declined) > 0 {
		return rs.repeat(r, m.Request)
	}
	m = mcp.WithState(m, rs.suspend(m.Request, r.round))
	if len(kept) > 0 {
		m = mcp.WithInputs(m, kept)
	}
	return replace(m)
}

// repeat makes the next round itself, since the client has nothing to be asked.
func (rs *rounds) repeat(r *request, call *jsonrpc.Message) verdict {
	params := mcp.Repeat(call, r.round.state, r.round.answers)
	return later(func(resume func(verdict)) {
		withdraw := rs.relay().Ask(jsonrpc.Server, call.Method, params, func(next *jsonrpc.Message) {
			resume(answer(next.Answering(call)))
		})
		r.onEnd(withdraw)
	})
}
