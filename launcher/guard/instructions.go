package guard

import (
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/pins"
)

// instructions takes the server's instructions out of its greeting, unless they are approved.
type instructions struct {
	approvals *approvals
	held      *pins.Definition // nil unless they were withheld
}

func (i *instructions) check(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Server || !mcp.AnswersHello(m) || m.Failed {
		return pass()
	}
	text := mcp.Instructions(m.Body)
	if text == nil {
		return pass()
	}
	d := pins.Read(pins.Instructions, text)
	why := i.approvals.objection(d, nil)
	if why == "" {
		return pass()
	}
	i.held = &d
	i.approvals.withhold(d, why)
	i.approvals.save()
	return replace(mcp.WithoutInstructions(m))
}

// reload forgets withheld instructions that the user has approved since.
func (i *instructions) reload() {
	if i.held != nil && i.approvals.pinned().Has(*i.held) {
		i.held = nil
	}
}
