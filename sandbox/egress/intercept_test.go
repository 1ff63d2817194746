package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

// intercepted returns the URL of a loopback site, and a transport that reaches it through an intercept.
func intercepted(t *testing.T, in Intercept, site http.HandlerFunc) (string, *http.Transport, <-chan Denial) {
	upstream := httptest.NewUnstartedServer(site)
	t.Cleanup(upstream.Close)
	var rules Rules
	if upstream.EnableHTTP2 = true; in.Plain {
		upstream.Start()
	} else {
		upstream.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
		upstream.StartTLS()
		rules.CAs = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: upstream.Certificate().Raw})
	}
	address := upstream.Listener.Addr().String()
	var err error
	in.Host, err = ParseHost(address, true)
	noError(t, err)
	rules.Hosts, rules.Intercepts = []Host{in.Host}, []Intercept{in}
	ca, err := rules.Certify()
	noError(t, err)

	denials := make(chan Denial, 8)
	g := &Gateway{ctx: t.Context(), report: func(d Denial) { denials <- d }, intercepts: rules.Intercepts, authority: rules.authority, roots: trusted(rules.CAs)}
	g.rules.Store(&rules)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	g.own(listener)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			g.own(client)
			go g.admit(client.(*net.TCPConn), target{localhost, netip.MustParseAddrPort(address).Port()})
		}
	}()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	return upstream.URL, &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", listener.Addr().String())
		},
	}, denials
}

func TestInterceptCarriesHTTP(t *testing.T) {
	for _, protocol := range []string{"plain", "HTTP/1.1", "HTTP/2.0"} {
		t.Run(protocol, func(t *testing.T) {
			in := Intercept{
				Plain: protocol == "plain",
				Request: func(r *http.Request) error {
					if r.Header.Set("Authorization", "added"); r.URL.Path == "/refused" {
						return errors.New("not there")
					}
					return nil
				},
				Response: func(r *http.Response) error {
					if r.StatusCode == http.StatusTeapot {
						return errors.New("not that")
					}
					return nil
				},
			}
			url, transport, denials := intercepted(t, in, func(w http.ResponseWriter, r *http.Request) {
				switch r.URL.Path {
				case "/moved":
					w.Header().Set("Location", "/")
					w.WriteHeader(http.StatusFound)
				case "/tea":
					w.WriteHeader(http.StatusTeapot)
				}
				fmt.Fprintln(w, r.Header.Get("Authorization"), r.URL.RawQuery)
				if r.URL.Path == "/endless" {
					w.(http.Flusher).Flush()
					<-r.Context().Done()
				}
			})
			transport.ForceAttemptHTTP2 = protocol == "HTTP/2.0"
			for _, c := range []struct{ method, host, path, want string }{
				{"GET", "", "/?a;b", "200 added a;b"},
				{"GET", "", "/endless", "200 added"},
				{"GET", "", "/moved", "302 added"},
				{"GET", "", "/refused", "403 corral: not there"},
				{"GET", "", "/tea", "403 corral: not that"},
				{"GET", "other.example", "/", "403 corral: the request names another host: other.example"},
				{"GET", "127.0.0.1:1", "/", "403 corral: the request names another host: 127.0.0.1:1"},
				{"TRACE", "", "/", "403 corral: an intercepted host takes only ordinary HTTP requests"},
			} {
				req, err := http.NewRequest(c.method, url+c.path, nil)
				noError(t, err)
				req.Host = c.host
				resp, err := transport.RoundTrip(req)
				noError(t, err)
				line, _ := bufio.NewReader(resp.Body).ReadString('\n')
				resp.Body.Close()
				if got := fmt.Sprint(resp.StatusCode, " ", strings.TrimSpace(line)); got != c.want || !in.Plain && resp.Proto != protocol {
					t.Errorf("%v: got %q over %s", c, got, resp.Proto)
				}
				if (len(denials) == 1) != (resp.StatusCode == http.StatusForbidden) {
					t.Errorf("%v: %d denials", c, len(denials))
				}
				for len(denials) > 0 {
					<-denials
				}
			}
		})
	}
}

func TestInterceptCarriesAnUpgrade(t *testing.T) {
	url, transport, _ := intercepted(t, Intercept{}, func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, err := w.(http.Hijacker).Hijack()
		if err == nil {
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			_, _ = io.CopyN(conn, buffered, 4)
		}
	})
	req, err := http.NewRequest(http.MethodGet, url, nil)
	noError(t, err)
	req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}
	resp, err := transport.RoundTrip(req)
	noError(t, err)
	defer resp.Body.Close()
	fmt.Fprint(resp.Body.(io.Writer), "ping")
	if echo, _ := io.ReadAll(resp.Body); string(echo) != "ping" {
		t.Errorf("got %q", echo)
	}
}

func TestAuthorityVouchesOnlyForInterceptedHosts(t *testing.T) {
	host, err := ParseHost("api.acme.example", false)
	noError(t, err)
	rules := Rules{Intercepts: []Intercept{{Host: host}}}
	ca, err := rules.Certify()
	noError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	for name, want := range map[string]bool{"api.acme.example": true, "acme.example": false, "203.0.113.7": false, localhost: false} {
		issued, err := rules.authority.certificate(target{name, httpsPort})
		noError(t, err)
		leaf, err := x509.ParseCertificate(issued.Certificate[0])
		noError(t, err)
		if _, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: name}); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
