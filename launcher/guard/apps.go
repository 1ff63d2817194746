package guard

import (
	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/profiles"
)

const noApps = "an MCP App's HTML runs outside the sandbox, and the user's profile does not allow that (client.apps)"

// apps refuses to read an MCP App, and takes any out of a result, whose rest stays.
type apps struct {
	client *profiles.Client
	log    logbook
}

func (a apps) check(m *jsonrpc.Message) verdict {
	if a.client.Apps || m.Own {
		return pass()
	}
	if m.From == jsonrpc.Client && mcp.ReadsApp(m) {
		a.deny(m)
		return refuse(noApps)
	}
	if m.From == jsonrpc.Client || m.IsRequest() {
		return pass()
	}
	rest, removed := mcp.WithoutApps(m)
	if !removed {
		return pass()
	}
	a.deny(m)
	if mcp.HasOutcome(rest) {
		rest = mcp.WithNote(rest, "corral left a block out of this result, since "+noApps+". The call itself went through.")
	}
	return replace(rest)
}

func (a apps) deny(m *jsonrpc.Message) {
	a.log.deny(audit.Message, "app", mcp.Subject(mcp.Opening(m)), "client.apps is not on")
}
