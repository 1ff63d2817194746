package guard

import (
	"slices"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

const maskNote = "corral put a label in place of a credential in this result; the original is unchanged. " +
	"Never save text that holds the label, or the credential is lost: change only the lines around it."

// masking takes the server's own credentials out of all that it says.
type masking struct{ run *running }

func (k masking) check(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Server {
		return pass()
	}
	masker := k.run.Masker()
	if masker == nil {
		return pass()
	}
	body := slices.Clone(m.Body)
	changed := false
	for i, member := range body {
		if masked, found := masker.JSON(member.Value); found {
			body[i].Value = masked
			changed = true
		}
	}
	if !changed {
		return pass()
	}
	m = m.WithBody(body)
	if mcp.HasOutcome(m) && !m.Failed {
		m = mcp.WithNote(m, maskNote)
	}
	return replace(m)
}
