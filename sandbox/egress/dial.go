package egress

import (
	"errors"
	"net"
	"net/netip"
	"sync/atomic"
	"syscall"
	"time"
)

const dialTimeout = 30 * time.Second

// dial connects to a target from outside the sandbox, for as long as the rules
// allow it or until release is called. It reports a refusal; a host that is
// merely down is none.
func (g *Gateway) dial(t target) (_ stream, release func(), err error) {
	rules := g.rules.Load()
	if !rules.allows(t) { // no longer
		return nil, nil, errRevoked
	}
	own, err := ownAddresses()
	if err != nil {
		g.deny(t.refused("cannot list this machine's addresses: " + err.Error()))
		return nil, nil, err
	}
	conn, addrs, err := g.reach(rules, t, own)
	if err != nil {
		return nil, nil, err
	}
	endLease, ok := g.lease(&lease{conn: conn, target: t, addrs: addrs, own: own})
	if !ok {
		return nil, nil, errRevoked
	}
	disown := g.own(conn)
	return conn, func() {
		endLease()
		disown()
	}, nil
}

var errRevoked = errors.New("no longer allowed")

// reach connects to t, and returns the addresses that the connection may lead to.
func (g *Gateway) reach(rules *Rules, t target, own []netip.Addr) (stream, []netip.Addr, error) {
	check := func(addr netip.Addr) *Denial { return rules.checkAddress(t, addr, own) }
	proxy, err := rules.proxyFor(t)
	if err != nil {
		return nil, nil, err
	}
	if proxy != nil {
		return g.dialThrough(proxy, t, check)
	}
	conn, err := g.dialDirect(t, check)
	if err != nil {
		return nil, nil, err
	}
	return conn, []netip.Addr{conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr()}, nil
}

// dialDirect tries each of t's addresses that passes check. The check sits
// between the resolver and connect(2), so a second answer cannot replace the
// one that was checked.
func (g *Gateway) dialDirect(t target, check func(netip.Addr) *Denial) (stream, error) {
	var denial atomic.Pointer[Denial] // IPv4 and IPv6 are tried in parallel
	var passed atomic.Bool
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, address string, _ syscall.RawConn) error {
		to, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		if d := check(to.Addr()); d != nil {
			denial.CompareAndSwap(nil, d)
			return errors.New(d.Reason)
		}
		passed.Store(true)
		return nil
	}}
	names := []string{t.name}
	if t.name == localhost { // many a hosts file lacks one of the two
		names = []string{loopback4, loopback6}
	}
	var err error
	for _, name := range names {
		var conn net.Conn
		conn, err = dialer.DialContext(g.ctx, "tcp", target{name, t.port}.String())
		if err == nil {
			return conn.(*net.TCPConn), nil
		}
	}
	if d := denial.Load(); d != nil && !passed.Load() {
		g.deny(*d)
	}
	return nil, err
}

// ownAddresses is read for each connection: a laptop changes networks.
func ownAddresses() ([]netip.Addr, error) {
	networks, err := net.InterfaceAddrs()
	var own []netip.Addr
	for _, network := range networks {
		addr, _ := netip.AddrFromSlice(network.(*net.IPNet).IP)
		own = append(own, addr.Unmap())
	}
	return own, err
}
