package guard

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/display"
	"corral/launcher/pending"
	"corral/launcher/pins"
	"corral/launcher/relay"
	"corral/launcher/secret"
)

// confirm holds a call that the user wants to see first.
func (g *Guard) confirm(m *relay.Message) verdict {
	r := g.of(m)
	if r == nil || !m.IsRequest() || !isCall(m) || r.round.confirmed {
		return pass()
	}
	why := ""
	for _, value := range []jsontext.Value{m.Body.Get("arguments"), m.Body.Get("uri")} {
		eachString(value, func(s string) {
			if why == "" {
				if what := secret.Find(s); what != "" {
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
	call := pending.Call{Server: g.Server, Name: subject(m), Arguments: arguments(m), Why: why}
	decide := func(answer relay.Object) verdict {
		if answer.Text("action") != "accept" || string(object(answer.Get("content")).Get("allow")) != "true" {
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
		if err := call.Leave(g.Dirs); err != nil {
			return g.refuseCall(m, "this call needs the user's confirmation, and could not be left for them: "+display.OneLine(err))
		}
		return g.refuseCall(m, "this call needs the user's confirmation, since "+strings.Replace(why, "your", "their", 1)+", and this client cannot ask. Ask the user to run `corral confirm` in a terminal, then make exactly the same call again")
	}
	return g.askUser(m, question(call), decide)
}

func arguments(m *relay.Message) string {
	if value := m.Body.Get("arguments"); value != nil {
		return string(value)
	}
	return "{}"
}

// question is the params of our form. A server's forms get another first line, which it cannot take off.
func question(call pending.Call) relay.Object {
	var text strings.Builder
	fmt.Fprintf(&text, "[corral] Let the server %q run %s?\nYou are asked because %s.\n", call.Server, display.Text(call.Name), call.Why)
	for _, f := range pins.Fields(call.Arguments) {
		fmt.Fprintf(&text, "\n%s: %s", display.Text(cmp.Or(f.Path, "arguments")), strings.ReplaceAll(display.Lines(f.Text), "\n", "\n  | "))
	}
	return relay.Object{
		{Name: "message", Value: relay.Quote(text.String())},
		{Name: "requestedSchema", Value: jsontext.Value(`{"type":"object","properties":{"allow":{"type":"boolean","title":"Allow this call once","default":false}},"required":["allow"]}`)},
	}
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
