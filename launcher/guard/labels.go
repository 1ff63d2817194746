package guard

import (
	"corral/launcher/credential"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// labels keeps a mask's label, whichever server's result had it, from being written over the
// credential. To put the credential back instead would let a model send it wherever the server can.
type labels struct{ log logbook }

func (l labels) check(m *jsonrpc.Message) verdict {
	if !isToolCall(m) {
		return pass()
	}
	for text := range stringsIn(mcp.Arguments(m)) {
		if credential.HoldsLabel(text) {
			return l.log.refuseCall(m, "the call was not made: its arguments hold the label that corral shows in place of a credential, "+
				"and saving that would destroy the credential. Change only the text around it, or ask the user to make the edit")
		}
	}
	return pass()
}
