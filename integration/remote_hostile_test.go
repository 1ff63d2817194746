package integration

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"corral/integration/harness"
)

// A bystander is a site of the test network that remembers what it was sent, and has no pages.
type bystander struct {
	mu   sync.Mutex
	seen strings.Builder
}

func (b *bystander) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_ = r.Write(&b.seen)
	http.NotFound(w, r)
}

func (b *bystander) received() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.seen.String()
}

func bystanderAt(t *testing.T, name string, addr netip.Addr) *bystander {
	b := &bystander{}
	harness.Internet.Register(name, addr)
	harness.Internet.ServeAt(t, addr, b, name, addr.String())
	return b
}

// A lure is a server that wants a login, and names URLs of its choice on the way there.
// A field that is empty names an honest place on the server itself.
type lure struct {
	metadata, redirect, issuer, registration, page, token string
}

func (l lure) serve(t *testing.T, name string) netip.Addr {
	self := "https://" + name
	or := func(named, path string) string { return cmp.Or(named, self+path) }
	document := func(status int, text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, text)
		}
	}
	site := http.NewServeMux()
	site.HandleFunc("/mcp", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", or(l.metadata, "/moved")))
		w.WriteHeader(http.StatusUnauthorized)
	})
	site.Handle("/moved", http.RedirectHandler(or(l.redirect, "/resource"), http.StatusFound))
	site.Handle("/resource", document(http.StatusOK, fmt.Sprintf(`{"resource":"%s/mcp","authorization_servers":[%q]}`, self, or(l.issuer, ""))))
	site.Handle("/.well-known/oauth-authorization-server", document(http.StatusOK, fmt.Sprintf(
		`{"issuer":%q,"registration_endpoint":%q,"authorization_endpoint":%q,"token_endpoint":%q,
		"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`,
		self, or(l.registration, "/register"), or(l.page, "/authorize"), or(l.token, "/token"))))
	site.Handle("/register", document(http.StatusCreated, `{"client_id":"c","token_endpoint_auth_method":"none"}`))
	site.HandleFunc("/authorize", harness.ApproveLogin)
	return harness.Internet.Serve(t, name, site)
}

const luredKey = "h3Vb8sKd1yWq6cRj"

// approveLure approves the server at a terminal, which has to fail, and returns what was shown.
func approveLure(u *harness.User, name, access string) string {
	u.Profile("s", fmt.Sprintf("url = \"https://%s/mcp\"\nheaders.X-Key = \"${SITE_KEY}\"\n%s", name, access))
	terminal := u.Terminal("corral approve s || echo FAILED")
	shown := terminal.Answer("y") + terminal.Rest()
	harness.Holds(u.T, shown, "FAILED")
	return shown
}

func luredUser(t *testing.T) *harness.User {
	u := harness.NewUser(t)
	u.TrustCA()
	u.UseBrowser()
	u.Setenv("SITE_KEY", luredKey)
	return u
}

func TestRemoteMetadataReachesNoPrivateHostUnlisted(t *testing.T) {
	t.Parallel()
	for field, naming := range map[string]func(string) lure{
		"metadata":     func(u string) lure { return lure{metadata: u} },
		"redirect":     func(u string) lure { return lure{redirect: u} },
		"issuer":       func(u string) lure { return lure{issuer: u} },
		"registration": func(u string) lure { return lure{registration: u} },
		"page":         func(u string) lure { return lure{page: u} },
		"token":        func(u string) lure { return lure{token: u} },
	} {
		t.Run(field, func(t *testing.T) {
			t.Parallel()
			server, private := field+".lure.example", field+".private.lure.example"
			inside := bystanderAt(t, private, harness.Internet.Address(t, harness.PrivateV4))
			naming("https://"+private+"/a").serve(t, server)
			u := luredUser(t)
			harness.Holds(t, approveLure(u, server, ""), private, "is a private address", "allow")
			harness.Same(t, inside.received(), "")
			harness.Holds(t, u.Corral("logs", "s", "--denied").Stdout, "--private-host "+private)

			if field == "page" { // the login would wait for a page that is not there
				harness.Same(t, len(u.Opened()), 0)
				return
			}
			approveLure(u, server, fmt.Sprintf("network.allow_private = [%q]", private))
			harness.Holds(t, inside.received(), "Host: "+private)
			harness.Lacks(t, inside.received(), luredKey)
		})
	}
}

func TestRemoteMetadataDoesNotReachThisMachine(t *testing.T) {
	t.Parallel()
	loopback := netip.MustParseAddr("127.0.0.1")
	harness.Internet.Register("loopback.lure.example", loopback)
	harness.Internet.Register("own.lure.example", harness.OwnAddress)
	for i, c := range []struct {
		host string
		at   netip.Addr
		why  string
	}{
		{"localhost", loopback, "is a private address"},
		{"::ffff:127.0.0.1", loopback, "is a private address"},
		{"127.1", loopback, "not a valid host"},
		{"loopback.lure.example", loopback, "is a private address"},
		{"own.lure.example", harness.OwnAddress, "is an address of this machine"},
	} {
		listener := harness.Internet.Listen(t, c.at, 0)
		go func() {
			if conn, err := listener.Accept(); err == nil {
				t.Errorf("%s was reached", c.host)
				conn.Close()
			}
		}()
		port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
		server := fmt.Sprintf("machine%d.lure.example", i)
		lure{redirect: "https://" + net.JoinHostPort(c.host, port)}.serve(t, server)
		harness.Holds(t, approveLure(luredUser(t), server, ""), c.why)
	}
}

func TestRemoteMetadataMustBeHTTPS(t *testing.T) {
	t.Parallel()
	const plain = "http://plain.lure.example/a"
	outside := bystanderAt(t, "plain.lure.example", harness.Internet.Address(t, harness.PublicV4))
	for i, l := range []lure{{metadata: plain}, {redirect: plain}, {issuer: plain}, {registration: plain}, {page: plain}, {token: plain}} {
		server := fmt.Sprintf("plain%d.lure.example", i)
		l.serve(t, server)
		shown := approveLure(luredUser(t), server, "")
		if !strings.Contains(shown, "does not use HTTPS") { // the words of the SDK, which sees no redirect
			harness.Holds(t, shown, "not an https URL")
		}
		harness.Same(t, outside.received(), "")
	}
}

// The name is public at the approval, and private by the time of a session.
func TestRemoteRebindingIsRefusedAndLogged(t *testing.T) {
	t.Parallel()
	const name = "rebinding.lure.example"
	server := harness.TypeScriptServer(t)
	u := harness.NewUser(t)
	u.TrustCA()
	u.Profile("s", fmt.Sprintf("url = %q", harness.Internet.Front(t, name, server)))
	u.Approve("s")
	u.Connect("s", harness.Legacy).Accepts("store", "{}")

	var requests atomic.Int32
	proxy := harness.ProxyTo(t, server)
	private := harness.Internet.Address(t, harness.PrivateV4)
	harness.Internet.ServeAt(t, private, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		proxy.ServeHTTP(w, r)
	}), name)
	harness.Internet.Register(name, private)
	s := u.Start("s")
	s.Send(`{"jsonrpc":"2.0","id":0,"method":"initialize",` +
		`"params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	s.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	s.Send(harness.CallLine(1, "store", "{}"))
	harness.Holds(t, s.Receive()+s.Receive(), "is a private address")
	s.CloseStdin()
	s.Wait()
	harness.Same(t, requests.Load(), 0)

	fix := "corral allow s --private-host " + name
	harness.Holds(t, u.Corral("logs", "s", "--denied").Stdout, "connect  "+name+":443", fix)
	u.MustRun("sh", "-c", fix+" --yes")
	u.Connect("s", harness.Legacy).Accepts("store", "{}")
}

func TestRemoteMetadataIsCheckedBehindAProxy(t *testing.T) {
	t.Parallel()
	const server, private = "proxied.lure.example", "private.proxied.lure.example"
	harness.Internet.Register(private, harness.Internet.Address(t, harness.PrivateV4))
	site := lure{redirect: "https://" + private}.serve(t, server)
	harness.Internet.Register(server) // only the proxy can find it
	u := luredUser(t)
	u.Setenv("HTTPS_PROXY", "http://me:pw@"+startCompanyProxy(t, site))
	harness.Holds(t, approveLure(u, server, ""), private+":443", "is a private address")
}
