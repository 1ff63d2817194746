package guard

import (
	"bytes"
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/ask"
	"corral/launcher/credential"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
)

// confirmation holds a call that the user wants to see first.
type confirmation struct {
	server   string
	tools    *profiles.Tools
	dirs     state.Dirs
	requests inFlight
	session  *session
	rounds   *rounds
	channels channels
	log      logbook
}

func (c confirmation) check(m *jsonrpc.Message) verdict {
	r := c.requests.ofCall(m)
	if r == nil || r.round.confirmed {
		return pass()
	}
	why := c.reason(m)
	if why == "" {
		return pass()
	}
	call := ask.Call{Server: c.server, Name: mcp.Subject(m), Arguments: argumentText(m), Why: why}
	decide := func(reply mcp.Answer) verdict {
		return c.follow(m, call, ask.Decide(reply), "the client's form was not answered")
	}
	switch {
	case r.round.asked:
		return decide(r.round.reply)
	case call.Spend(c.dirs):
		r.round.confirmed = true
		return pass()
	case !c.session.ShowsForms(m):
		return c.notify(m, call)
	}
	form, fits := call.Form()
	if !fits {
		return c.leave(m, call, "its arguments are too long for a form")
	}
	return c.rounds.askUser(m, form, decide)
}

// notify asks on the desktop, for a client that shows no forms.
func (c confirmation) notify(m *jsonrpc.Message, call ask.Call) verdict {
	const because = "this client cannot ask"
	notice, fits := call.Notice()
	// A desktop keeps its notifications, and may show them while it is locked.
	if !fits || credentialIn(m) != "" {
		return c.leave(m, call, because)
	}
	return later(func(resume func(verdict)) {
		withdraw := c.channels.notify(notice, func(pressed string) {
			resume(c.follow(m, call, ask.DecideButton(pressed), because))
		})
		c.requests.of(m).onEnd(withdraw)
	})
}

// follow acts on the user's decision. If there was none, the call is left for that reason.
func (c confirmation) follow(m *jsonrpc.Message, call ask.Call, decision ask.Decision, because string) verdict {
	switch decision {
	case ask.Allowed:
		c.requests.of(m).round.confirmed = true
		return pass()
	case ask.Unanswered:
		return c.leave(m, call, because)
	}
	return c.log.refuseCall(m, "the user did not allow this call")
}

// credentialIn says what credential a call holds, or returns "".
func credentialIn(call *jsonrpc.Message) string {
	for _, value := range []jsontext.Value{mcp.Arguments(call), mcp.URI(call)} {
		for text := range stringsIn(value) {
			if what := credential.Find(text); what != "" {
				return what
			}
		}
	}
	return ""
}

// reason says why the user must be asked, or returns "".
func (c confirmation) reason(call *jsonrpc.Message) string {
	if what := credentialIn(call); what != "" {
		return "its arguments hold " + what
	}
	if call.Method == mcp.CallTool && c.tools.Confirms(mcp.Subject(call)) {
		return "your profile asks for that (tools.confirm)"
	}
	return ""
}

// leave refuses a call for now, and has it wait for `corral confirm`.
func (c confirmation) leave(m *jsonrpc.Message, call ask.Call, because string) verdict {
	if err := call.Leave(c.dirs); err != nil {
		return c.log.refuseCall(m, "this call needs the user's confirmation, and could not be left for them: "+term.OneLine(err))
	}
	whyForModel := strings.Replace(call.Why, "your", "their", 1)
	return c.log.refuseCall(m, fmt.Sprintf("this call needs the user's confirmation, since %s, and %s. "+
		"Ask the user to run `corral confirm` in a terminal, then make exactly the same call again", whyForModel, because))
}

func argumentText(call *jsonrpc.Message) string {
	if value := mcp.Arguments(call); value != nil {
		return string(value)
	}
	return "{}"
}

// stringsIn yields every key and string of a JSON value that is long enough to hold a credential.
func stringsIn(value jsontext.Value) iter.Seq[string] {
	const shortest = 16
	return func(yield func(string) bool) {
		if len(value) < shortest {
			return
		}
		d := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
		for {
			token, err := d.ReadToken()
			if err != nil {
				return
			}
			if token.Kind() == '"' && !yield(token.String()) {
				return
			}
		}
	}
}
