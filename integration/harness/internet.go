package harness

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// Internet is the DNS and the certificate authority of the test network. All tests share it, so
// each must use names of its own.
var Internet = MockInternet{
	records: map[string][]netip.Addr{},
	others:  map[recordKey]dnsmessage.ResourceBody{},
	taken:   map[netip.Addr]bool{},
	last:    map[netip.Prefix]netip.Addr{},
}

// A MockInternet gives names, addresses and certificates to the hosts that tests play.
type MockInternet struct {
	ca tls.Certificate

	mu      sync.Mutex
	records map[string][]netip.Addr
	others  map[recordKey]dnsmessage.ResourceBody
	asked   []string
	taken   map[netip.Addr]bool
	last    map[netip.Prefix]netip.Addr
}

func startInternet() (err error) {
	Internet.ca, err = issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "corral test CA"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return err
	}
	conn, err := net.ListenPacket("udp", nameserver+":53")
	if err != nil {
		return err
	}
	go Internet.serveDNS(conn)
	return nil
}

// Address reserves an address in PublicV4, PublicV6 or PrivateV4 until the test ends.
func (n *MockInternet) Address(t testing.TB, in netip.Prefix) netip.Addr {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	// In rotation: a closed listener lives on in any child that another test has forked and not yet executed.
	addr := nextIn(in, n.last[in])
	for tries := 0; n.taken[addr]; tries++ {
		if tries > len(n.taken) {
			t.Fatalf("no address left in %s", in)
		}
		addr = nextIn(in, addr)
	}
	n.last[in] = addr
	n.taken[addr] = true
	t.Cleanup(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.taken, addr)
	})
	return addr
}

// nextIn returns the host address that follows addr in a range, or else the range's first.
func nextIn(in netip.Prefix, addr netip.Addr) netip.Addr {
	next := addr.Next()
	if !in.Contains(next.Next()) { // the last is for broadcasts
		return in.Addr().Next()
	}
	return next
}

// Register makes name resolve to addrs, in place of whatever it resolved to before.
func (n *MockInternet) Register(name string, addrs ...netip.Addr) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.records[name] = addrs
}

type recordKey struct {
	name string
	kind dnsmessage.Type
}

// Publish gives name one record that is no address.
func (n *MockInternet) Publish(name string, kind dnsmessage.Type, record dnsmessage.ResourceBody) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.others[recordKey{name, kind}] = record
}

// Queries returns the names asked for so far that end in suffix: lower case, with no final dot.
func (n *MockInternet) Queries(suffix string) []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(n.asked), func(name string) bool { return !strings.HasSuffix(name, suffix) })
}

// Serve starts a web site for name on a fresh public address: HTTP on port 80, HTTPS on 443.
func (n *MockInternet) Serve(t testing.TB, name string, handler http.Handler) netip.Addr {
	t.Helper()
	return n.serveIn(t, PublicV4, name, handler)
}

// ServePrivate is Serve on a fresh private address.
func (n *MockInternet) ServePrivate(t testing.TB, name string, handler http.Handler) netip.Addr {
	t.Helper()
	return n.serveIn(t, PrivateV4, name, handler)
}

func (n *MockInternet) serveIn(t testing.TB, in netip.Prefix, name string, handler http.Handler) netip.Addr {
	t.Helper()
	addr := n.Address(t, in)
	n.Register(name, addr)
	n.ServeAt(t, addr, handler, name)
	return addr
}

// ServeAt is Serve on a given address, with a certificate for names. It registers none of them.
func (n *MockInternet) ServeAt(t testing.TB, addr netip.Addr, handler http.Handler, names ...string) {
	t.Helper()
	// A refused connection is a broken handshake to the mock, and not worth a line of output.
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	t.Cleanup(func() { server.Close() })
	secure := tls.NewListener(n.Listen(t, addr, 443), &tls.Config{
		Certificates: []tls.Certificate{n.Certificate(t, names...)},
		NextProtos:   []string{"h2", "http/1.1"},
	})
	for _, l := range []net.Listener{n.Listen(t, addr, 80), secure} {
		go func() { _ = server.Serve(l) }()
	}
}

// Listen opens a TCP port until the test ends.
func (n *MockInternet) Listen(t testing.TB, addr netip.Addr, port uint16) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", netip.AddrPortFrom(addr, port).String())
	NoError(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

// Certificate returns a server certificate from the test CA, for host names or addresses.
func (n *MockInternet) Certificate(t testing.TB, names ...string) tls.Certificate {
	t.Helper()
	template := &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}}
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	cert, err := issue(template, &n.ca)
	NoError(t, err)
	return cert
}

// CAPEM returns the certificate of the test network's authority.
func (n *MockInternet) CAPEM() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: n.ca.Leaf.Raw}))
}

// issue makes a key and a certificate for it, self-signed if issuer is nil.
func issue(template *x509.Certificate, issuer *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

func (n *MockInternet) serveDNS(conn net.PacketConn) {
	buf := make([]byte, 4096)
	for {
		size, from, err := conn.ReadFrom(buf)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(buf[:size]) != nil || len(query.Questions) != 1 {
			continue
		}
		if reply, err := n.answer(query.ID, query.Questions[0]).Pack(); err == nil {
			_, _ = conn.WriteTo(reply, from)
		}
	}
}

func (n *MockInternet) answer(id uint16, q dnsmessage.Question) *dnsmessage.Message {
	name := strings.ToLower(strings.TrimSuffix(q.Name.String(), "."))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.asked = append(n.asked, name)
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: id, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: []dnsmessage.Question{q},
	}
	if body, ok := n.others[recordKey{name, q.Type}]; ok {
		reply.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: body}}
		return reply
	}
	addrs, known := n.records[name]
	if !known {
		reply.RCode = dnsmessage.RCodeNameError
	}
	for _, addr := range addrs {
		record := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}}
		switch {
		case q.Type == dnsmessage.TypeA && addr.Is4():
			record.Body = &dnsmessage.AResource{A: addr.As4()}
		case q.Type == dnsmessage.TypeAAAA && addr.Is6():
			record.Body = &dnsmessage.AAAAResource{AAAA: addr.As16()}
		default:
			continue
		}
		reply.Answers = append(reply.Answers, record)
	}
	return reply
}
