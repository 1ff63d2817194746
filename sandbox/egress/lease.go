package egress

import (
	"net"
	"net/netip"
	"sync"
)

// A lease is an open connection, which lasts only as long as the rules allow it.
type lease struct {
	conn   net.Conn
	target target
	// For a connection upstream: where it may lead, and what this machine's addresses were then.
	addrs, own []netip.Addr
}

// check returns nil if the rules allow the connection.
func (l *lease) check(rules *Rules) *Denial {
	if !rules.allows(l.target) {
		return new(rules.unlisted(l.target))
	}
	for _, addr := range l.addrs {
		if d := rules.checkAddress(l.target, addr, l.own); d != nil {
			return d
		}
	}
	return nil
}

// leases are those of one gateway. The rules change only under their lock, so no
// connection slips in between a change and its review.
type leases struct {
	mu   sync.Mutex
	open map[*lease]struct{}
}

// lease keeps a connection under the rules until release is called. If they do not
// allow it, it is refused and ok is false.
func (g *Gateway) lease(l *lease) (release func(), ok bool) {
	g.leases.mu.Lock()
	denial := l.check(g.rules.Load())
	if denial == nil {
		if g.leases.open == nil {
			g.leases.open = map[*lease]struct{}{}
		}
		g.leases.open[l] = struct{}{}
	}
	g.leases.mu.Unlock()
	if denial != nil {
		g.refuse(l.conn, *denial)
		return nil, false
	}
	return func() {
		g.leases.mu.Lock()
		defer g.leases.mu.Unlock()
		delete(g.leases.open, l)
	}, true
}

// enforce replaces the rules, and resets the connections that they do not allow.
func (g *Gateway) enforce(rules *Rules) {
	revoked := map[Denial][]net.Conn{}
	g.leases.mu.Lock()
	g.rules.Store(rules)
	for l := range g.leases.open {
		if d := l.check(rules); d != nil {
			revoked[*d] = append(revoked[*d], l.conn)
			delete(g.leases.open, l)
		}
	}
	g.leases.mu.Unlock()
	for denial, conns := range revoked {
		g.deny(denial)
		for _, conn := range conns {
			reset(conn)
		}
	}
}
