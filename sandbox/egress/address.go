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

// scopes is searched in order; what it does not list is scopeNone.
var scopes = [...]struct {
	prefix netip.Prefix
	scope  scope
}{
	{netip.MustParsePrefix("0.0.0.0/8"), scopeNone},               // Linux takes 0.0.0.0 for this host
	{netip.MustParsePrefix("224.0.0.0/4"), scopeNone},             // multicast
	{netip.MustParsePrefix("255.255.255.255/32"), scopeNone},      // broadcast
	{netip.MustParsePrefix("169.254.0.0/16"), scopeLinkLocal},     // holds most clouds' credential services
	{netip.MustParsePrefix("100.100.100.200/32"), scopeLinkLocal}, // Alibaba's credential service
	{netip.MustParsePrefix("192.0.0.192/32"), scopeLinkLocal},     // Oracle's older metadata service
	{netip.MustParsePrefix("168.63.129.16/32"), scopeLinkLocal},   // Azure's host agent
	{netip.MustParsePrefix("127.0.0.0/8"), scopePrivate},          // loopback
	{netip.MustParsePrefix("10.0.0.0/8"), scopePrivate},           // RFC 1918
	{netip.MustParsePrefix("172.16.0.0/12"), scopePrivate},        // RFC 1918
	{netip.MustParsePrefix("192.168.0.0/16"), scopePrivate},       // RFC 1918
	{netip.MustParsePrefix("100.64.0.0/10"), scopePrivate},        // carrier-grade NAT, Tailscale
	{netip.MustParsePrefix("192.0.0.0/24"), scopePrivate},         // protocol assignments
	{netip.MustParsePrefix("198.18.0.0/15"), scopePrivate},        // benchmarking, used by VPNs
	{netip.MustParsePrefix("240.0.0.0/4"), scopePrivate},          // reserved, used inside some clouds
	{netip.MustParsePrefix("0.0.0.0/0"), scopePublic},

	{netip.MustParsePrefix("fe80::/10"), scopeLinkLocal},
	{netip.MustParsePrefix("fd00:ec2::/32"), scopeLinkLocal},    // AWS's credential services
	{netip.MustParsePrefix("fd20:ce::254/128"), scopeLinkLocal}, // Google's credential service
	{netip.MustParsePrefix("::1/128"), scopePrivate},            // loopback
	{netip.MustParsePrefix("fc00::/7"), scopePrivate},           // unique local
	{netip.MustParsePrefix("fec0::/10"), scopePrivate},          // site-local
	{netip.MustParsePrefix("64:ff9b:1::/48"), scopePrivate},     // local NAT64, whose layout the site chooses
	{netip.MustParsePrefix("2001::/32"), scopePrivate},          // Teredo, a tunnel to any IPv4 address
	{netip.MustParsePrefix("2000::/3"), scopePublic},
}

func scopeOf(addr netip.Addr) scope {
	addr = destination(addr)
	for _, row := range scopes {
		if row.prefix.Contains(addr) {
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
