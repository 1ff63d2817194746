// Package guard decides what becomes of each protocol message. It is a list of
// small checks, a file each; era.go knows how the protocol's two eras differ.
//
// It runs under the relay's lock, and knows nothing of how a sandbox is made.
package guard

import (
	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/relay"
)

// A Guard watches one session.
type Guard struct {
	Relay   *relay.Relay
	Log     *audit.Log
	Journal *denials.Journal
	// Flush returns once the journal has the sandbox's denials.
	Flush func(thorough bool)

	calls map[string]*call // the client's calls that are in flight, by id
}

// A check looks at any message, and passes those that are not its business.
type check func(*Guard, *relay.Message) verdict

// checks are applied in this order.
func checks() [3]check {
	return [...]check{
		(*Guard).noteRoots,
		(*Guard).track,
		(*Guard).explain,
	}
}

// A verdict's zero value passes the message.
type verdict struct {
	replacement *relay.Message
}

func pass() verdict { return verdict{} }

func replace(m *relay.Message) verdict { return verdict{replacement: m} }

// Inspect is the relay's hook.
func (g *Guard) Inspect(m *relay.Message) {
	for _, check := range checks() {
		if v := check(g, m); v.replacement != nil {
			m = v.replacement
		}
	}
	g.Relay.Forward(m)
}
