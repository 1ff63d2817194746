package egress

import (
	"fmt"
	"net/netip"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func newStub(denials *[]Denial) *stub {
	return &stub{standIns: &standIns{}, deny: func(d Denial) { *denials = append(*denials, d) }, unpaired: map[string]dnsmessage.Type{}}
}

func query(t testing.TB, name string, kind dnsmessage.Type) []byte {
	t.Helper()
	packet, err := (&dnsmessage.Message{
		Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}},
	}).Pack()
	noError(t, err)
	return packet
}

func TestStub(t *testing.T) {
	const a, aaaa, txt = dnsmessage.TypeA, dnsmessage.TypeAAAA, dnsmessage.TypeTXT
	const found, absent = dnsmessage.RCodeSuccess, dnsmessage.RCodeNameError
	var denials []Denial
	s, rules := newStub(&denials), rulesOf(t, "*.acme.com")
	for _, c := range []struct {
		name           string
		kind           dnsmessage.Type
		code           dnsmessage.RCode
		addr           string
		denied, itsFix string
	}{
		{"a.acme.com.", a, found, "29.231.128.1", "", ""},
		{"b.acme.com.", a, found, "29.231.128.2", "", ""},
		{"A.Acme.com.", a, found, "29.231.128.1", "", ""},
		{"a.acme.com.", aaaa, found, "", "", ""},
		{"a.acme.com.", txt, found, "", "a.acme.com", ""},
		{"app.localhost.", a, found, "127.0.0.1", "", ""},
		{"x.example.", a, absent, "", "x.example", "x.example"},
		{"y.example.", aaaa, absent, "", "y.example", "y.example"},
		{"x.example.", aaaa, absent, "", "", ""},
		{"y.example.", a, absent, "", "", ""},
		{"x.example.", a, absent, "", "x.example", "x.example"},
		{"x.example.", a, absent, "", "x.example", "x.example"},
		{"x.example.", txt, absent, "", "x.example", ""},
		{"\x1b\xff.acme.com.", a, absent, "", `\x1b\xff.acme.com`, ""},
	} {
		denials = nil
		packet, err := s.reply(rules, query(t, c.name, c.kind))
		noError(t, err)
		var reply dnsmessage.Message
		noError(t, reply.Unpack(packet))
		var addr string
		for _, answer := range reply.Answers {
			addr += netip.AddrFrom4(answer.Body.(*dnsmessage.AResource).A).String()
		}
		d := append(denials, Denial{})[0]
		if reply.RCode != c.code || addr != c.addr || d.Target != c.denied || d.Fix != c.itsFix {
			t.Errorf("%+v: got %v %q, %+v", c, reply.RCode, addr, denials)
		}
	}
}

func TestStandInsAreBoundedAndNeverReused(t *testing.T) {
	var denials []Denial
	s, rules := newStub(&denials), rulesOf(t, "*")
	for i := range maxStandIns {
		name := fmt.Sprintf("n%d.example", i)
		b, _ := s.lookup(rules, name, dnsmessage.TypeA)
		if addr := netip.AddrFrom4(b); !isStandIn(addr) || s.standIns.target(netip.AddrPortFrom(addr, 1)).name != name {
			t.Fatalf("%s got %s", name, addr)
		}
	}
	if _, code := s.lookup(rules, "more.example", dnsmessage.TypeA); code != dnsmessage.RCodeServerFailure || len(denials) != 1 {
		t.Errorf("a full table answered %v, with %+v", code, denials)
	}
	if addr, _ := s.lookup(rules, "n0.example", dnsmessage.TypeA); addr != [4]byte{29, 231, 128, 1} {
		t.Errorf("the first name moved to %v", addr)
	}
}

func FuzzStub(f *testing.F) {
	f.Add(query(f, "a.acme.com.", dnsmessage.TypeA))
	f.Add(query(f, "evil.example.", dnsmessage.TypeTXT))
	rules := rulesOf(f, "*.acme.com")
	f.Fuzz(func(t *testing.T, packet []byte) {
		var denials []Denial
		s := newStub(&denials)
		_, _ = s.reply(rules, packet)
		for _, name := range s.standIns.names {
			if !validName(name) || !rules.allows(target{name, 443}) {
				t.Errorf("%q got an address", name)
			}
		}
		for _, d := range denials {
			if _, err := ParseHost(d.Fix, false); d.Fix != "" && err != nil {
				t.Errorf("the fix is no pattern: %v", err)
			}
		}
	})
}
