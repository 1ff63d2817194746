package guard

import (
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// directPrompts screens the questions that a server asks by a request of its own.
type directPrompts struct {
	prompts  *prompts
	requests inFlight
	idle     budget // for the time since the last call
}

func (d *directPrompts) check(m *jsonrpc.Message) verdict {
	if isClientCall(m) && m.IsRequest() {
		d.idle = 0
	}
	if m.From != jsonrpc.Server || m.Method != mcp.Elicit {
		return pass()
	}
	shown, ok := d.prompts.screen(mcp.ReadElicitation(m.Body.JSON()), d.afford)
	if m.ID == nil {
		return refuse("a prompt needs an id")
	}
	if !ok {
		return answer(m.Result(jsonrpc.Object(mcp.Decline())))
	}
	return replace(m.WithBody(shown.Params()))
}

// afford has any call pay that has a prompt left, since the request does not say which it is for.
func (d *directPrompts) afford() bool {
	calls := d.requests.working()
	if len(calls) == 0 {
		return d.idle.spend()
	}
	for _, r := range calls {
		if r.round.prompts.spend() {
			return true
		}
	}
	return false
}
