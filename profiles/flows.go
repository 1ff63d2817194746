package profiles

import (
	"slices"
	"strings"

	"corral/sandbox/hint"
)

// Flows says what becomes of a call to this server that holds text which another server returned. Both lists name such sources.
type Flows struct {
	AllowFrom []string `json:"allow_from,omitempty"` // it passes without a question
	AskFrom   []string `json:"ask_from,omitempty"`   // the user is asked, even if the server's hosts are listed
}

func cleanSource(name string) (string, error) { return name, CheckName(name) }

// neverFlow begins an entry of never that refuses the text of another server.
const neverFlow = "flow:"

// NeverFlow returns the entry of never that refuses, without a question, text that a source returned.
func NeverFlow(source string) string { return neverFlow + source }

// DismissedFlow returns the source that an entry of never names, if it is one of NeverFlow's.
func DismissedFlow(entry string) (source string, isFlow bool) {
	return strings.CutPrefix(entry, neverFlow)
}

// DismissesFlow reports whether never says that a source's text is not to reach the server.
func (p Profile) DismissesFlow(source string) bool {
	return slices.Contains(p.Never, NeverFlow(source))
}

// AllowsFlow reports whether a source's text may reach the server without a question.
func (p Profile) AllowsFlow(source string) bool { return slices.Contains(p.Flows.AllowFrom, source) }

// checkAllowedFlow refuses a source of allow_from about which the profile also says something else.
func (p Profile) checkAllowedFlow(source string) error {
	switch {
	case slices.Contains(p.Flows.AskFrom, source):
		return hint.Errorf("%q is in both flows.allow_from and flows.ask_from", source).
			Hint("keep it in allow_from to let its text pass, or in ask_from to be asked")
	case p.DismissesFlow(source):
		return hint.Errorf("%q is in flows.allow_from, and never has %q", source, NeverFlow(source)).
			Hint("keep it in allow_from to let its text pass, or in never to refuse that")
	}
	return nil
}

// HasNetwork reports whether what the server is sent can leave the sandbox: it has a host, or is remote.
func (p Profile) HasNetwork() bool {
	return p.IsRemote() || len(p.Network.Allow)+len(p.Network.AllowPrivate) > 0
}

// ReachesAnyHost reports whether network.allow has "*". A remote server has no such list.
func (p Profile) ReachesAnyHost() bool { return slices.Contains(p.Network.Allow, "*") }
