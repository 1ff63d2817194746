package guard

import (
	"slices"
	"time"

	"corral/launcher/ask"
	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/state"
	"corral/launcher/term"
)

const (
	maxQuestions = 3 // for each call
	// answerTime is how long a connection or a result waits for the user.
	answerTime = 5 * time.Minute
	// roundTrust is how long other calls count on a question that was put in a round. A client can drop that without a word.
	roundTrust = 30 * time.Second
)

// Grants is who knows what the server has, and can give it more.
type Grants interface {
	// IsOpen reports whether the user may be asked for something, and has yet to decide about it.
	IsOpen(audit.Allowance) bool
	// IsRefused reports whether the user has said no to it, for this session or for good.
	IsRefused(audit.Allowance) bool
	// Settle puts the user's choice in force.
	Settle(audit.Allowance, ask.Choice) error
}

// asking puts the access questions. A connection raises one while it waits. Whatever else the
// sandbox refused during a call raises one when the result comes, which then waits. No call is repeated.
type asking struct {
	server   string
	dirs     state.Dirs
	grants   Grants // nil if nothing can be granted
	requests inFlight
	session  *session
	channels channels
	relay    relayFunc
	log      logbook

	open     []*inquiry
	answered time.Time // when the last of them ended
	granted  int       // how many have had a yes
	stopped  bool      // the client can answer no more
}

// An inquiry is a question that is before the user.
type inquiry struct {
	question ask.Question
	conclude func()   // is set for a link, which has no question and settles itself
	call     *request // nil for a link that came outside any
	put      time.Time
	inRound  bool
	withdraw func()
	waiters  []func()
}

// questions is what one call has had of them.
type questions struct {
	raised     []audit.Allowance
	unanswered bool // nobody seems to be there
	granted    bool
	refused    bool
	failed     bool     // a choice could not be put in force
	notes      noteList // on what came of its links
}

// allow reports whether the call may raise this question.
func (q questions) allow(want audit.Allowance) bool {
	return len(q.raised) < maxQuestions && !slices.Contains(q.raised, want)
}

func (a *asking) isOpen(want audit.Allowance) bool {
	return a.grants != nil && ask.Question{Allowance: want}.Wording().Fits() && a.grants.IsOpen(want)
}

// callFor returns the call during which a connection's question can be put, or nil.
// A process does not say which call it works for, so that is the newest.
func (a *asking) callFor(want audit.Allowance) *request {
	calls := a.requests.working()
	if len(calls) == 0 || a.stopped || !a.isOpen(want) {
		return nil
	}
	r := slices.MaxFunc(calls, func(a, b *request) int { return a.began.Compare(b.began) })
	had := r.round.questions
	spent := had.unanswered || !had.allow(want)
	if spent && a.inWayOf(r, want) == nil {
		return nil
	}
	return r
}

// inWayOf returns the question that must end before a call raises this one: its own last, or the same of another call.
func (a *asking) inWayOf(r *request, want audit.Allowance) *inquiry {
	for _, i := range a.open {
		mayBeDropped := i.inRound && time.Since(i.put) > roundTrust
		speaksForIt := i.question.Allowance == want && !mayBeDropped
		if i.call == r || speaksForIt {
			return i
		}
	}
	return nil
}

// raise asks for something during a call, and calls done when that is settled or cannot be.
func (a *asking) raise(r *request, want audit.Allowance, done func()) {
	a.raiseQuestion(r, ask.Question{Server: a.server, Allowance: want}, done)
}

func (a *asking) raiseQuestion(r *request, question ask.Question, done func()) {
	want := question.Allowance
	if a.requests.of(r.asked) != r || !a.isOpen(want) {
		done()
		return
	}
	if other := a.inWayOf(r, want); other != nil {
		other.waiters = append(other.waiters, func() { a.raiseQuestion(r, question, done) })
		return
	}
	had := &r.round.questions
	if !had.allow(want) {
		done()
		return
	}
	had.raised = append(had.raised, want)
	if a.stopped || had.unanswered || r.suspended {
		a.leave(question)
		done()
		return
	}
	a.put(&inquiry{question: question, call: r, put: time.Now(), waiters: []func(){done}})
}

func (a *asking) put(i *inquiry) {
	a.open = append(a.open, i)
	call := i.call.asked
	var withdraw func()
	if a.session.ShowsForms(call) {
		i.inRound = mcp.GoesInRounds(call)
		withdraw = a.channels.showForm(call, i.question.Wording().Form(), func(answer mcp.Answer) { a.hear(i, ask.Choose(answer)) })
	} else {
		notice, fits := i.question.Wording().Notice()
		if !fits {
			a.finish(i, ask.NoChoice)
			return
		}
		withdraw = a.channels.notify(notice, func(pressed string) { a.finish(i, ask.Choice(pressed)) })
	}
	giveUp := func() { a.finish(i, ask.NoChoice) }
	timer := a.relay().Later(answerTime, giveUp)
	i.withdraw = func() {
		timer.Stop()
		withdraw()
	}
	i.call.onEnd(giveUp)
}

// hear takes the answer to a form. One in a round may come after its inquiry has ended, and
// then counts unless the user has decided elsewhere since.
func (a *asking) hear(i *inquiry, choice ask.Choice) {
	switch {
	case slices.Contains(a.open, i):
		a.finish(i, choice)
	case a.isOpen(i.question.Allowance):
		a.settle(i.question, choice, &i.call.round.questions)
	}
}

// finish ends an inquiry, unless it has ended, and lets go on what has waited for it.
func (a *asking) finish(i *inquiry, choice ask.Choice) {
	at := slices.Index(a.open, i)
	if at < 0 {
		return
	}
	a.open = slices.Delete(a.open, at, at+1)
	a.answered = time.Now()
	if i.withdraw != nil { // else it could not even be sent
		i.withdraw()
	}
	if i.conclude != nil {
		i.conclude()
	} else {
		a.settle(i.question, choice, &i.call.round.questions)
	}
	for _, goOn := range i.waiters {
		goOn()
	}
}

func (a *asking) settle(question ask.Question, choice ask.Choice, had *questions) {
	if choice == ask.NoChoice {
		had.unanswered = true
		a.leave(question)
		return
	}
	if err := a.grants.Settle(question.Allowance, choice); err != nil {
		had.failed = true
		a.log.deny(audit.Elicitation, string(choice), question.Allowance.Value, "the answer could not be applied: "+term.OneLine(err))
		a.leave(question)
		return
	}
	question.Drop(a.dirs)
	if choice.Grants() {
		had.granted = true
		a.granted++
	} else {
		had.refused = true
	}
}

func (a *asking) leave(question ask.Question) {
	_ = question.Leave(a.dirs) // the log has the denial too, and `corral allow` reads that
}

// stop leaves every question waiting, now and from now on.
func (a *asking) stop() {
	a.stopped = true
	for len(a.open) > 0 {
		a.finish(a.open[0], ask.NoChoice)
	}
}

// check holds a call's result until the call's questions have ended, and says what came of them.
func (a *asking) check(m *jsonrpc.Message) verdict {
	r := a.requests.of(m)
	if r == nil || !mcp.AnswersCall(m) {
		return pass()
	}
	own := a.inquiryOf(r)
	if m.Own && own != nil && !own.inRound { // there is a request to fail, and no server to wait for
		return pass()
	}
	grantedBefore := a.granted
	return later(func(resume func(verdict)) {
		a.raiseAll(r, func() {
			tooLate := a.granted > grantedBefore
			resume(replace(a.withOutcome(m, r.round.questions, tooLate)))
		})
	})
}

func (a *asking) inquiryOf(r *request) *inquiry {
	for _, i := range a.open {
		if i.call == r {
			return i
		}
	}
	return nil
}

// raiseAll asks for what a call was refused, one thing after another, and calls done when the call has no question open.
func (a *asking) raiseAll(r *request, done func()) {
	next := func() { a.raiseAll(r, done) }
	if own := a.inquiryOf(r); own != nil {
		own.waiters = append(own.waiters, next)
		return
	}
	if len(r.wants) == 0 {
		done()
		return
	}
	want := r.wants[0]
	r.wants = r.wants[1:]
	if singles := denials.SinglePorts(want); len(singles) > 0 && !a.isOpen(want) { // the user may have refused one of them
		r.wants = append(singles, r.wants...)
		next()
		return
	}
	a.raise(r, want, next)
}

// withOutcome tells the model what the user chose. It repeats no name, since the server chose those.
func (a *asking) withOutcome(result *jsonrpc.Message, had questions, tooLate bool) *jsonrpc.Message {
	const asked = "corral asked the user about access that this call needed"
	mayHaveGivenUp := had.granted && mcp.Failed(result)
	if tooLate || mayHaveGivenUp {
		result = mcp.WithNote(result, asked+", and they have allowed it, so no command is needed for that. "+
			"It came too late for this call, which was not repeated: try again now.")
	}
	if had.refused {
		result = mcp.WithNote(result, asked+", and they said no. Do not try that again unless they ask you to.")
	}
	if had.failed {
		result = mcp.WithNote(result, asked+", but could not apply their answer. `corral logs "+a.server+" --denied` shows them why.")
	}
	for _, note := range had.notes {
		result = mcp.WithNote(result, note)
	}
	return result
}
