package guard

import (
	"errors"
	"strings"
	"time"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/pins"
)

// listTime is how long a call waits for the list that it must be checked against.
const listTime = time.Minute

// pinCalls lets a call through only if the server's current definition is
// approved. The client's own list may be from a cache, or from another process.
func (g *Guard) pinCalls(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Client || m.Method != callTool && m.Method != getPrompt {
		return pass()
	}
	kind, name := pins.Prompt, m.Body.Text("name")
	refused := func(why, text string) verdict {
		g.deny(audit.Call, m.Method, name, why)
		return refuse(text)
	}
	if m.ID == nil {
		return refused("a call with no id", "a call needs an id")
	}
	if m.Method == callTool {
		own, prefixed := strings.CutPrefix(name, g.Profile.Tools.Prefix)
		switch kind = pins.Tool; {
		case name == g.placeholderName():
			return refuse(g.heldText())
		case !prefixed || !g.Profile.Tools.Offers(own):
			return refused("the profile's [tools] do not offer it", "the user's profile for this server does not offer that tool")
		case own != name:
			name, m = own, m.WithBody(m.Body.With("name", jsonrpc.Quote(own)))
		}
	}
	judge := func(r *reading, err error) verdict {
		if err != nil {
			return refused("its definition could not be checked: "+err.Error(), "the call was not made, since its definition could not be checked: "+err.Error())
		}
		switch usable, listed := r.usable[name]; {
		case !listed:
			return refused("the server does not list it", "the server does not list a "+string(kind)+" of that name")
		case !usable:
			if !g.pins.placeholder {
				g.announce("tools")
			}
			return refused("its definition is withheld", g.heldText())
		}
		return replace(m)
	}
	l := g.pins.list(kind)
	if l.latest != nil && len(l.waiting) == 0 {
		return judge(l.latest, nil)
	}
	return later(func(resume func(verdict)) {
		if l.waiting = append(l.waiting, func(r *reading, err error) { resume(judge(r, err)) }); len(l.waiting) == 1 {
			g.relist(kind, l, g.session.params)
		}
	})
}

// relist reads a whole list for those who wait.
func (g *Guard) relist(kind pins.Kind, l *list, params jsonrpc.Object) {
	r := g.newReading(kind)
	var stop func()
	var timer *time.Timer
	done := false
	finish := func(err error) {
		waiting := l.waiting
		l.waiting, done = nil, true
		timer.Stop()
		for _, resume := range waiting {
			resume(r, err)
		}
	}
	timer = g.Relay.Later(listTime, func() {
		if !done {
			stop()
			finish(errors.New("the server did not answer " + kind.Method()))
		}
	})
	var page func(*jsonrpc.Message)
	page = func(m *jsonrpc.Message) {
		if m.Failed {
			why := "the server answered " + kind.Method() + " with an error"
			if m.Own {
				why = m.Body.Text("message")
			}
			finish(errors.New(why))
		} else if _, _, err := g.read(r, m.Body); err != nil || pins.NextCursor(m.Body) == nil {
			finish(err)
		} else {
			stop = g.Relay.Ask(jsonrpc.Server, kind.Method(), params.With("cursor", pins.NextCursor(m.Body)), page)
		}
	}
	stop = g.Relay.Ask(jsonrpc.Server, kind.Method(), params, page)
}
