package guard

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/pins"
)

// A request is what the checks share between a request of the client's and its response.
type request struct {
	asked *jsonrpc.Message // as the client sent it
	began time.Time
	round round
	tool  pins.Definition   // that a call of a tool was let through by
	run   Witness           // of the server that a call is checked against
	wants []audit.Allowance // what would have allowed all that the sandbox refused, and is still to be asked

	sent      bool     // it has gone to the server
	refusal   string   // why it, or its response, was refused
	flagged   bool     // it held a flow, or its result got a warning
	misfits   []string // how it, or its result, departs from the tool's schemas
	secret    bool     // its arguments hold a credential that another server returned
	suspended bool     // the client is to repeat it, with answers

	stops []func()
}

// onEnd has stop called when the request is answered or cancelled.
func (r *request) onEnd(stop func()) { r.stops = append(r.stops, stop) }

// inFlight are the client's open requests, by id.
type inFlight map[string]*request

func (f inFlight) begin(m *jsonrpc.Message) {
	f[jsonrpc.Key(m.ID)] = &request{asked: m, began: time.Now()}
}

func (f inFlight) remove(id jsontext.Value) *request {
	r := f[jsonrpc.Key(id)]
	delete(f, jsonrpc.Key(id))
	return r
}

// of returns the client's request that m is or answers, or nil. Each side chooses
// its own ids, so a server's request may bear the same one.
func (f inFlight) of(m *jsonrpc.Message) *request {
	asks := m.From == jsonrpc.Client && m.IsRequest()
	answers := m.From == jsonrpc.Server && m.ID != nil && !m.IsRequest()
	if !asks && !answers {
		return nil
	}
	return f[jsonrpc.Key(m.ID)]
}

// ofCall returns the request that m is, if m is a call of the client's, and else nil.
func (f inFlight) ofCall(m *jsonrpc.Message) *request {
	if !isClientCall(m) {
		return nil
	}
	return f.of(m)
}

// working returns the calls that the server has received and not answered.
func (f inFlight) working() (calls []*request) {
	for _, r := range f {
		if r.sent && mcp.IsCall(r.asked) {
			calls = append(calls, r)
		}
	}
	return calls
}

func isClientCall(m *jsonrpc.Message) bool { return m.From == jsonrpc.Client && mcp.IsCall(m) }

func isToolCall(m *jsonrpc.Message) bool { return m.From == jsonrpc.Client && m.Method == mcp.CallTool }
