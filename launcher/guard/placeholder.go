package guard

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/mcp"
	"corral/launcher/pins"
)

// maxToolName is the longest name that every client accepts.
const maxToolName = 64

// A placeholder is a tool that tells the model that something is withheld. It has no word of the server's.
type placeholder struct {
	server  string
	session *session
	listed  bool // the client's last list of tools had it
}

func (p *placeholder) name() string {
	name := pins.Reserved + "approve_" + strings.ReplaceAll(p.server, ".", "_")
	return name[:min(len(name), maxToolName)]
}

func (p *placeholder) text() string {
	return fmt.Sprintf("Some of what the server %q offers is new or has changed, and is withheld until the user has read it. "+
		"Ask the user to run `corral approve %s` in a terminal.", p.server, p.server)
}

func (p *placeholder) tool() jsontext.Value {
	return mcp.NewTool(p.name(), p.text()+" This tool does nothing.")
}

// advertise has a client that lacks the placeholder list the tools again.
func (p *placeholder) advertise() {
	if !p.listed {
		p.session.announce(mcp.Tools)
	}
}
