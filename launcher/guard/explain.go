package guard

import (
	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// explanation ties denials to the calls in flight. It tells the model, and through it the user,
// whenever the sandbox may be why a call failed, or why its answer is not what it would be outside.
type explanation struct {
	requests inFlight
	run      *running
	watches  map[*request]watch // of the calls that the server is working on
}

// A watch is the end of one that Witness.Watch began.
type watch func(*denials.Call) (notes []string, wants []audit.Allowance)

func newExplanation(requests inFlight, run *running) explanation {
	return explanation{requests: requests, run: run, watches: map[*request]watch{}}
}

func (e explanation) check(m *jsonrpc.Message) verdict {
	r := e.requests.of(m)
	if r == nil || !mcp.IsCall(r.asked) {
		return pass()
	}
	if m.IsRequest() {
		e.watches[r] = e.run.Watch(mcp.Subject(m))
		r.onEnd(func() { e.endWatch(r, nil) })
		return pass()
	}
	if e.watches[r] == nil { // it never reached the server
		return pass()
	}
	name, arguments := mcp.AsToolCall(r.asked)
	call := denials.NewCall(name, arguments, m.Bytes(), mcp.Failed(m))
	for _, note := range e.endWatch(r, &call) {
		m = mcp.WithNote(m, note)
	}
	return replace(m)
}

// endWatch ends a call's watch, unless that has been done, and returns the notes for its result.
func (e explanation) endWatch(r *request, answered *denials.Call) []string {
	end := e.watches[r]
	delete(e.watches, r)
	if end == nil {
		return nil
	}
	notes, wants := end(answered)
	r.wants = wants
	return notes
}
