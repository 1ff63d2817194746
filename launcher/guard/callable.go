package guard

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/pins"
	"corral/profiles"
)

// listTime is how long a call waits for the list that it must be checked against.
const listTime = 5 * time.Minute

// callable lets a call through only if the server's current definition is
// approved. The client's own list may be from a cache, or from another process.
type callable struct {
	tools    *profiles.Tools
	lists    *lists
	session  *session
	requests inFlight
	run      *running
	relay    relayFunc
	log      logbook

	waiting map[pins.Kind][]func(*reading, error) // for a listing of corral's own
}

func newCallable(
	tools *profiles.Tools, lists *lists, session *session, requests inFlight, run *running, relay relayFunc, log logbook,
) *callable {
	return &callable{
		tools: tools, lists: lists, session: session, requests: requests, run: run, relay: relay, log: log,
		waiting: map[pins.Kind][]func(*reading, error){},
	}
}

func (c *callable) check(m *jsonrpc.Message) verdict {
	needsDefinition := m.Method == mcp.CallTool || m.Method == mcp.GetPrompt
	if isClientCall(m) && m.ID == nil {
		return c.refuse(m, "a call with no id", "a call needs an id")
	}
	if m.From != jsonrpc.Client || !needsDefinition {
		return pass()
	}
	if m.Method == mcp.GetPrompt {
		return c.checkListed(pins.Prompt, m)
	}
	name := mcp.Name(m)
	if name == c.lists.placeholder.name() {
		return refuse(c.lists.placeholder.text())
	}
	own, prefixed := strings.CutPrefix(name, c.tools.Prefix)
	if !prefixed {
		why := fmt.Sprintf("the names of this server's tools begin with %q", c.tools.Prefix)
		return c.refuse(m, why+", by the profile's tools.prefix", why+", by the user's profile. Use a name from its current list of tools")
	}
	if !c.tools.Offers(own) {
		return c.refuse(m, "the profile's [tools] do not offer it", "the user's profile for this server does not offer that tool")
	}
	if own != name {
		m = mcp.WithName(m, own)
	}
	return c.checkListed(pins.Tool, m)
}

func (c *callable) refuse(call *jsonrpc.Message, forLog, forModel string) verdict {
	c.log.deny(audit.Call, call.Method, mcp.Name(call), forLog)
	return refuse(forModel)
}

// checkListed judges a call by the latest list, and fetches one if need be. No call overtakes one that waits.
func (c *callable) checkListed(kind pins.Kind, call *jsonrpc.Message) verdict {
	if latest := c.lists.of[kind].latest; latest != nil && len(c.waiting[kind]) == 0 {
		return c.judge(call, latest, nil)
	}
	return later(func(resume func(verdict)) {
		c.waiting[kind] = append(c.waiting[kind], func(r *reading, err error) { resume(c.judge(call, r, err)) })
		if len(c.waiting[kind]) == 1 {
			c.relist(kind)
		}
	})
}

func (c *callable) judge(call *jsonrpc.Message, r *reading, err error) verdict {
	if err != nil {
		why := "its definition could not be checked: " + err.Error()
		return c.refuse(call, why, "the call was not made, since "+why)
	}
	approved, listed := r.usable[mcp.Name(call)]
	if !listed {
		return c.refuse(call, "the server does not list it", "the server does not list a "+string(r.Kind)+" of that name")
	}
	if approved == nil {
		c.lists.placeholder.advertise()
		return c.refuse(call, "its definition is withheld", c.lists.placeholder.text())
	}
	if request := c.requests.of(call); request != nil && r.Kind == pins.Tool {
		request.tool = *approved
	}
	return replace(call)
}

// relist reads a whole list for the calls that wait.
func (c *callable) relist(kind pins.Kind) {
	f := &fetch{lists: c.lists, relay: c.relay(), params: c.session.OwnParams(), reading: c.lists.newReading(kind)}
	began := c.run.Witness
	f.start(func(err error) {
		if err == nil && c.run.Witness != began { // its pages may be of two runs
			err = errors.New("the server was restarted meanwhile; make the call again")
		}
		waiting := c.waiting[kind]
		delete(c.waiting, kind)
		for _, resume := range waiting {
			resume(f.reading, err)
		}
	})
}

// A fetch is a listing of corral's own.
type fetch struct {
	lists   *lists
	relay   *jsonrpc.Relay
	params  jsonrpc.Object
	reading *reading

	then     func(error)
	timer    *time.Timer
	withdraw func() // the request for the current page
	done     bool
}

func (f *fetch) method() string { return f.reading.Kind.List().Method() }

func (f *fetch) start(then func(error)) {
	f.then = then
	f.timer = f.relay.Later(listTime, func() {
		if !f.done { // or the timer fired while the last page held the lock
			f.withdraw()
			f.finish(errors.New("the server did not answer " + f.method()))
		}
	})
	f.ask(nil)
}

func (f *fetch) ask(cursor jsontext.Value) {
	f.withdraw = f.relay.Ask(jsonrpc.Server, f.method(), mcp.WithCursor(f.params, cursor), f.receive)
}

func (f *fetch) receive(page *jsonrpc.Message) {
	body := page.Body
	if page.Failed {
		if page.Own || !f.reading.MayHaveEnded() {
			f.finish(f.failure(page))
			return
		}
		body = nil // an empty last page
	}
	_, _, err := f.lists.read(f.reading, body)
	if err != nil || f.reading.Next == nil {
		f.finish(err)
		return
	}
	f.ask(f.reading.Next)
}

// failure repeats the words of an error only if they are the relay's, since they reach the model as corral's.
func (f *fetch) failure(response *jsonrpc.Message) error {
	if response.Own {
		return errors.New(mcp.ErrorText(response))
	}
	return errors.New("the server answered " + f.method() + " with an error")
}

func (f *fetch) finish(err error) {
	f.done = true
	f.timer.Stop()
	f.then(err)
}
