package egress

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestScopes(t *testing.T) {
	for want, addrs := range map[scope]string{
		scopePublic:    "203.0.113.7 198.51.100.1 172.32.0.1 100.128.0.1 198.20.0.1 2001:db8::1 64:ff9b::cb00:7107 2002:cb00:7107::1",
		scopePrivate:   "127.9.9.9 10.0.0.1 172.31.255.255 192.168.0.1 100.64.0.1 198.19.0.1 ::1 fd12::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 2002:c0a8:1::1 2001::1",
		scopeLinkLocal: "169.254.169.254 100.100.100.200 192.0.0.192 fe80::1%eth0 fd00:ec2::254 64:ff9b::a9fe:a9fe",
		scopeNone:      "0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 :: ff02::1 ::7f00:1 ::ffff:0.0.0.0",
	} {
		for addr := range strings.FieldsSeq(addrs) {
			if got := scopeOf(netip.MustParseAddr(addr)); got != want {
				t.Errorf("%s has scope %d, want %d", addr, got, want)
			}
		}
	}
}

func TestEveryFormOfAnAddressHasOneScope(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.SampledFrom([]byte{0, 10, 100, 127, 169, 172, 192, 203, 224}).Draw(t, "first")
		b := [4]byte(append([]byte{first}, rapid.SliceOfN(rapid.Byte(), 3, 3).Draw(t, "rest")...))
		addr := netip.AddrFrom4(b)
		if scopeOf(addr) == scopePublic && (!addr.IsGlobalUnicast() || addr.IsPrivate()) {
			t.Fatalf("%s is public", addr)
		}
		for _, form := range [][16]byte{
			addr.As16(),
			{0, 0x64, 0xff, 0x9b, 12: b[0], b[1], b[2], b[3]},
			{0x20, 0x02, b[0], b[1], b[2], b[3], 15: 1},
		} {
			if form := netip.AddrFrom16(form); scopeOf(form) != scopeOf(addr) {
				t.Fatalf("%s and %s differ", form, addr)
			}
		}
	})
}

func TestCheckAddress(t *testing.T) {
	own := []netip.Addr{netip.MustParseAddr("198.51.100.1")}
	for _, c := range []struct{ patterns, name, addr, reason, fix string }{
		{"a.example", "a.example", "203.0.113.7", "", ""},
		{"a.example", "a.example", "10.0.0.1", "private", "a.example"},
		{"*", "a.example", "::ffff:127.0.0.1", "private", "a.example"},
		{"*", "a.example", "198.51.100.1", "this machine", "a.example"},
		{"*", "a.example", "64:ff9b::c633:6401", "this machine", "a.example"},
		{"198.51.100.1", "198.51.100.1", "198.51.100.1", "this machine", "198.51.100.1"},
		{"a.example +a.example:22 +b.example", "a.example", "10.0.0.1", "private", "a.example"},
		{"* +localhost", "a.example", "127.0.0.1", "private", "a.example"},
		{"+a.example", "a.example", "10.0.0.1", "", ""},
		{"+a.example", "a.example", "198.51.100.1", "", ""},
		{"+a.example", "a.example", "0.0.0.0", "one machine", ""},
		{"+*.a.example", "b.a.example", "169.254.169.254", "link-local", ""},
		{"+a.example +169.254.169.254:80", "a.example", "169.254.169.254", "link-local", ""},
		{"+a.example +169.254.169.254", "a.example", "169.254.169.254", "", ""},
		{"+localhost", "localhost", "::1", "", ""},
		{"+127.0.0.1", "localhost", "127.0.0.1", "", ""},
		{"+127.0.0.1", "localhost", "::1", "private", "localhost"},
	} {
		var got Denial
		rules := rulesOf(t, strings.Fields(c.patterns)...)
		if d := rules.checkAddress(target{c.name, 443}, netip.MustParseAddr(c.addr), own); d != nil {
			got = *d
		}
		if (got.Reason == "") != (c.reason == "") || !strings.Contains(got.Reason, c.reason) || got.Fix != c.fix || got.Private != (c.fix != "") {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestFixForUnlistedTarget(t *testing.T) {
	rules := rulesOf(t, "+db.example:5432")
	for to, want := range map[target]string{
		{"a.example", 443}:      "a.example",
		{"a.example", 8443}:     "a.example:8443",
		{"2001:db8::1", 443}:    "[2001:db8::1]",
		{"db.example", 22}:      "+db.example:22",
		{"localhost", 3000}:     "+localhost:3000",
		{"10.0.0.1", 80}:        "+10.0.0.1:80",
		{"169.254.169.254", 80}: "",
		{"29.231.200.9", 443}:   "",
		{"a.example", 0}:        "",
	} {
		d := rules.unlisted(to)
		if fix, private := strings.CutPrefix(want, "+"); d.Fix != fix || d.Private != private {
			t.Errorf("%s: got %+v, want %q", to, d, want)
		}
		if want != "" && !rulesOf(t, want).allows(to) {
			t.Errorf("%q does not allow %s", want, to)
		}
	}
}

func TestPorts(t *testing.T) {
	got := rulesOf(t, "*", "a.example", "+localhost:65534-65535").ports()
	if want := []uint16{80, 443, 65534, 65535}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
