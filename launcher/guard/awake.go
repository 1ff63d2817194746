package guard

import (
	"corral/launcher/jsonrpc"
	"corral/launcher/term"
)

// awake holds a call until a server runs, and ties it to that run. So every later
// check is made against the server that will get the call, and none against a stored list.
type awake struct {
	awaitServer func(then func(error))
	requests    inFlight
	run         *running
}

func (a awake) check(m *jsonrpc.Message) verdict {
	r := a.requests.ofCall(m)
	if r == nil {
		return pass()
	}
	return later(func(resume func(verdict)) {
		a.awaitServer(func(err error) {
			if err != nil {
				resume(refuse("the call was not made: " + term.Text(term.OneLine(err))))
				return
			}
			r.run = a.run.Witness
			resume(pass())
		})
	})
}
