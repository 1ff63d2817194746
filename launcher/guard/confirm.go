package guard

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/ask"
	"corral/launcher/credential"
	"corral/launcher/jsonrpc"
	"corral/launcher/term"
)

// confirm holds a call that the user wants to see first.
func (g *Guard) confirm(m *jsonrpc.Message) verdict {
	r := g.of(m)
	if r == nil || !m.IsRequest() || !isCall(m) || r.round.confirmed {
		return pass()
	}
	why := ""
	for _, value := range []jsontext.Value{m.Body.Get("arguments"), m.Body.Get("uri")} {
		eachString(value, func(s string) {
			if why == "" {
				if what := credential.Find(s); what != "" {
					why = "its arguments hold " + what
				}
			}
		})
	}
	if why == "" && m.Method == callTool && g.Profile.Tools.Confirms(subject(m)) {
		why = "your profile asks for that (tools.confirm)"
	}
	if why == "" {
		return pass()
	}
	call := ask.Call{Server: g.Server, Name: subject(m), Arguments: arguments(m), Why: why}
	decide := func(answer jsonrpc.Object) verdict {
		action := answer.Text("action")
		if action != "accept" && action != "decline" { // nobody was there to answer
			return g.leave(m, call, "the client's form was not answered")
		}
		if action == "decline" || string(object(answer.Get("content")).Get("allow")) != "true" {
			return g.refuseCall(m, "the user did not allow this call")
		}
		r.round.confirmed = true
		return pass()
	}
	switch {
	case r.round.asked:
		return decide(r.confirmation)
	case call.Spend(g.Dirs):
		r.round.confirmed = true
		return pass()
	case !g.session.canAsk(m):
		return g.leave(m, call, "this client cannot ask")
	}
	form, fits := question(call)
	if !fits {
		return g.leave(m, call, "its arguments are too long for a form")
	}
	return g.askUser(m, form, decide)
}

// leave refuses a call for now, and has it wait for `corral confirm`.
func (g *Guard) leave(m *jsonrpc.Message, call ask.Call, because string) verdict {
	if err := call.Leave(g.Dirs); err != nil {
		return g.refuseCall(m, "this call needs the user's confirmation, and could not be left for them: "+term.OneLine(err))
	}
	return g.refuseCall(m, fmt.Sprintf("this call needs the user's confirmation, since %s, and %s. "+
		"Ask the user to run `corral confirm` in a terminal, then make exactly the same call again",
		strings.Replace(call.Why, "your", "their", 1), because))
}

func arguments(m *jsonrpc.Message) string {
	if value := m.Body.Get("arguments"); value != nil {
		return string(value)
	}
	return "{}"
}

// eachString calls do with every key and string of a JSON value.
func eachString(value jsontext.Value, do func(string)) {
	if len(value) < 16 { // too short for a credential
		return
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for token, err := d.ReadToken(); err == nil; token, err = d.ReadToken() {
		if token.Kind() == '"' {
			do(token.String())
		}
	}
}
