package guard

import (
	"net/url"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// maxRoots is how many of a client's roots are looked at.
const maxRoots = 100

// roots has the folders logged that the client offers and the profile does not
// grant. Servers take roots for granted, and fail on them without a word.
type roots struct{ run *running }

func (r roots) check(m *jsonrpc.Message) verdict {
	for _, reply := range mcp.AnswersIn(m) {
		for _, root := range reply.Roots(maxRoots) {
			if uri, err := url.Parse(root); err == nil && uri.Scheme == "file" && uri.Path != "" {
				r.run.CheckRoot(uri.Path)
			}
		}
	}
	return pass()
}
