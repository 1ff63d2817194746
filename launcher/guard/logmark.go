package guard

import (
	"fmt"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/term"
)

// logMark names the server in its log notifications, which clients show beside corral's own words.
type logMark struct{ server string }

func (l logMark) check(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Server || m.Method != mcp.LogMessage {
		return pass()
	}
	logger := fmt.Sprintf("the server %q", l.server)
	if own := mcp.Logger(m); own != "" {
		logger += ": " + term.Text(own)
	}
	return replace(mcp.EditLog(m, logger, term.Lines))
}
