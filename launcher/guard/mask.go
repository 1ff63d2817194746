package guard

import (
	"slices"

	"corral/launcher/credential"
	"corral/launcher/jsonrpc"
)

const maskNote = "corral put a label in place of a credential in this result; the original is unchanged. " +
	"Never save text that holds the label, or the credential is lost: change only the lines around it."

// mask takes the server's own credentials out of all that it says.
func (g *Guard) mask(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Server || g.witness.Masker() == nil {
		return pass()
	}
	body, changed := slices.Clone(m.Body), false
	for i, member := range body {
		if masked, found := g.witness.Masker().JSON(member.Value); found {
			body[i].Value = masked
			changed = true
		}
	}
	if !changed {
		return pass()
	}
	m = m.WithBody(body)
	if hasOutcome(m) && !m.Failed {
		m = withNote(m, maskNote)
	}
	return replace(m)
}

// refuseLabels keeps a mask's label, whichever server's result had it, from being written over the
// credential. To put the credential back instead would let a model send it wherever the server can.
func (g *Guard) refuseLabels(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Client || m.Method != callTool {
		return pass()
	}
	found := false
	eachString(m.Body.Get("arguments"), func(s string) { found = found || credential.HoldsLabel(s) })
	if !found {
		return pass()
	}
	return g.refuseCall(m, "the call was not made: its arguments hold the label that corral shows in place of a credential, "+
		"and saving that would destroy the credential. Change only the text around it, or ask the user to make the edit")
}
