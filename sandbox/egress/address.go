package egress

import "net/netip"

const (
	loopback4 = "127.0.0.1"
	loopback6 = "::1"
)

// A scope says what an allowlist must hold for an address to be reached.
type scope int

const (
	scopeNone      scope = iota // nothing reaches it
	scopeLinkLocal              // the address itself, in allow_private
	scopePrivate                // an entry of allow_private
	scopePublic                 // any entry
)

// scopes is searched in order; what it does not list is scopeNone. The
// prefixes are text so that the table costs nothing at start-up.
var scopes = [...]struct {
	prefix string
	scope  scope
}{
	{"0.0.0.0/8", scopeNone},               // Linux takes 0.0.0.0 for this host
	{"224.0.0.0/4", scopeNone},             // multicast
	{"255.255.255.255/32", scopeNone},      // broadcast
	{"169.254.0.0/16", scopeLinkLocal},     // holds most clouds' credential services
	{"100.100.100.200/32", scopeLinkLocal}, // Alibaba's credential service
	{"168.63.129.16/32", scopeLinkLocal},   // Azure's host agent
	{"127.0.0.0/8", scopePrivate},          // loopback
	{"10.0.0.0/8", scopePrivate},           // RFC 1918
	{"172.16.0.0/12", scopePrivate},        // RFC 1918
	{"192.168.0.0/16", scopePrivate},       // RFC 1918
	{"100.64.0.0/10", scopePrivate},        // carrier-grade NAT, Tailscale
	{"192.0.0.0/24", scopePrivate},         // protocol assignments
	{"198.18.0.0/15", scopePrivate},        // benchmarking, used by VPNs
	{"240.0.0.0/4", scopePrivate},          // reserved, used inside some clouds
	{"0.0.0.0/0", scopePublic},

	{"fe80::/10", scopeLinkLocal},
	{"fd00:ec2::/32", scopeLinkLocal},    // AWS's credential services
	{"fd20:ce::254/128", scopeLinkLocal}, // Google's credential service
	{"::1/128", scopePrivate},            // loopback
	{"fc00::/7", scopePrivate},           // unique local
	{"fec0::/10", scopePrivate},          // site-local
	{"64:ff9b:1::/48", scopePrivate},     // local NAT64, whose layout the site chooses
	{"2001::/32", scopePrivate},          // Teredo, a tunnel to any IPv4 address
	{"2000::/3", scopePublic},
}

func scopeOf(addr netip.Addr) scope {
	addr = destination(addr)
	for _, row := range scopes {
		if netip.MustParsePrefix(row.prefix).Contains(addr) {
			return row.scope
		}
	}
	return scopeNone
}

// destination returns the IPv4 address that a mapped, NAT64 or 6to4 address
// leads to, and any other address without its zone.
func destination(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	b := addr.As16()
	switch {
	case netip.MustParsePrefix("64:ff9b::/96").Contains(addr):
		return netip.AddrFrom4([4]byte(b[12:]))
	case netip.MustParsePrefix("2002::/16").Contains(addr):
		return netip.AddrFrom4([4]byte(b[2:]))
	}
	return addr
}

// addressName returns the name that rules and denials use for an address.
// Clients pick either loopback address for "localhost", so the two are one.
func addressName(addr netip.Addr) string {
	name := addr.String()
	if name == loopback4 || name == loopback6 {
		return localhost
	}
	return name
}
