package guard

import (
	"context"
	"crypto/rand"
	"time"

	"corral/launcher/ask"
	"corral/launcher/ask/desktop"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// desktopTime is how long a notification stays. Many clients give a call up after a minute, and the model would get no note.
const desktopTime = 50 * time.Second

// channels bring a question of corral's to the user while a call stays open. Each calls then at most once,
// later, and not after withdraw.
type channels struct {
	relay  relayFunc
	parked map[string]parkedCall // by the state with which the client is to repeat them
}

// A parkedCall is open at the server, while the client has been told to repeat it with an answer.
type parkedCall struct {
	call *jsonrpc.Message
	then func(mcp.Answer)
}

// parkedPrefix begins the state of a parked call. A repeat that comes too late is known by it.
const parkedPrefix = "corral-parked-"

// accessKey is the name of an access question among a round's inputs.
const accessKey = "corral_access"

// showForm uses the client. The server sees neither the form nor the answer.
func (c channels) showForm(call *jsonrpc.Message, form mcp.Elicitation, then func(mcp.Answer)) (withdraw func()) {
	if !mcp.GoesInRounds(call) {
		return c.relay().Ask(jsonrpc.Client, mcp.Elicit, form.Params(), func(response *jsonrpc.Message) {
			then(mcp.Answer(response.Body))
		})
	}
	token := parkedPrefix + rand.Text()
	c.parked[token] = parkedCall{call: call, then: then}
	c.relay().Park(mcp.AskInRound(call, accessKey, form, token))
	return func() { delete(c.parked, token) }
}

// takeRepeat reports whether a request repeats a parked call. If so, that call goes on in its place.
func (c channels) takeRepeat(m *jsonrpc.Message) bool {
	if len(c.parked) == 0 || !isClientCall(m) || !m.IsRequest() {
		return false
	}
	token := jsonrpc.Unquote(mcp.State(m))
	parked, known := c.parked[token]
	if !known || identify(parked.call) != identify(m) {
		return false
	}
	delete(c.parked, token)
	c.relay().Resume(parked.call, m)
	parked.then(mcp.AnswersOf(m).To(accessKey))
	return true
}

// notify uses the desktop. No button was pressed if there is none, or the user did not answer.
func (c channels) notify(notice ask.Notice, then func(pressed string)) (withdraw func()) {
	ctx, cancel := context.WithTimeout(context.Background(), desktopTime)
	withdrawn := false
	go func() {
		defer cancel()
		pressed, _ := desktop.Ask(ctx, notice.Summary, notice.Body, notice.Buttons)
		c.relay().Do(func() {
			if !withdrawn {
				then(pressed)
			}
		})
	}()
	return func() {
		withdrawn = true
		cancel()
	}
}
