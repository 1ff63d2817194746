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

// dial connects to an allowed target from outside the sandbox. It reports a
// refusal; a host that is merely down is none.
func (g *Gateway) dial(t target) (stream, error) {
	rules := g.rules.Load()
	own, err := ownAddresses()
	if err != nil {
		g.deny(t.refused("cannot list this machine's addresses: " + err.Error()))
		return nil, err
	}
	check := func(addr netip.Addr) *Denial { return rules.checkAddress(t, addr, own) }
	proxy, err := rules.proxyFor(t)
	switch {
	case err != nil:
		return nil, err
	case proxy != nil:
		return g.dialThrough(proxy, t, check)
	}
	return g.dialDirect(t, check)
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
		if conn, err = dialer.DialContext(g.ctx, "tcp", target{name, t.port}.String()); err == nil {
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
