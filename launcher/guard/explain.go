package guard

import "corral/launcher/relay"

// explain ties denials to the calls in flight. It tells the model, and through it
// the user, when the sandbox is why a call failed, or why a file is not where the server says.
func (g *Guard) explain(m *relay.Message) verdict {
	r := g.of(m)
	if r == nil || !isCall(r.asked) {
		return pass()
	}
	if m.IsRequest() {
		g.Sandbox.Stir()
		r.span = g.Journal.Begin(subject(m))
		r.stops = append(r.stops, func() {
			if r.span != nil {
				g.Journal.End(r.span)
			}
		})
		return pass()
	}
	if r.span == nil { // it never reached the server
		return pass()
	}
	if g.Sandbox.Flush(failed(m)); failed(m) {
		g.Sandbox.Heard(m.Bytes())
	}
	blocked, strays := g.Journal.End(r.span)
	if r.span = nil; failed(m) && blocked != "" {
		m = withNote(m, blocked)
	}
	if strays != "" {
		m = withNote(m, strays)
	}
	return replace(m)
}
