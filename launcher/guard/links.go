package guard

import (
	"fmt"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// links screens the questions that come with an error, be it a request's or a task's.
type links struct {
	server  string
	prompts *prompts
}

func (l links) check(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Server || m.Own {
		return pass()
	}
	questions, asks := mcp.Links(m)
	if !asks {
		return pass()
	}
	var kept []mcp.Elicitation
	var spent budget
	for _, question := range questions {
		if shown, ok := l.prompts.screen(question, spent.spend); ok {
			kept = append(kept, shown)
		}
	}
	if len(kept) == 0 {
		const declined = "corral: the server wanted the user to open a link, and it was declined; see `corral logs %s`"
		return replace(mcp.WithOwnError(m, fmt.Sprintf(declined, l.server)))
	}
	return replace(mcp.WithLinks(m, kept))
}
