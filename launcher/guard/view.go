package guard

import "corral/launcher/relay"

// A View is the server's picture of the user's files.
type View interface {
	// Stale says why the picture no longer matches the host, or returns "".
	Stale() string
	// News returns, once, what corral has set aside since it was last asked, or "".
	News() string
}

// followHost keeps a call from a server whose view is out of date, and says
// in a result what became of the files that the server made.
func (g *Guard) followHost(m *relay.Message) verdict {
	r := g.of(m)
	if g.View == nil || r == nil || !isCall(r.asked) {
		return pass()
	}
	if m.IsRequest() {
		if why := g.View.Stale(); why != "" {
			return g.refuseCall(m, why)
		}
		return pass()
	}
	if news := g.View.News(); news != "" {
		return replace(withNote(m, news))
	}
	return pass()
}
