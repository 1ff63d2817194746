package egress

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
)

func TestOpenConnectionsFollowTheRules(t *testing.T) {
	for _, name := range []string{"carried", "intercepted"} {
		t.Run(name, func(t *testing.T) {
			next, hungUp := make(chan string), make(chan struct{})
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				defer close(hungUp)
				for {
					w.(http.Flusher).Flush()
					select {
					case line := <-next:
						fmt.Fprintln(w, line)
					case <-r.Context().Done():
						return
					}
				}
			}))
			t.Cleanup(site.Close)
			address := site.Listener.Addr().String()
			host, err := ParseHost(address, true)
			noError(t, err)
			g := &Gateway{ctx: t.Context(), report: func(Denial) {}}
			if name == "intercepted" {
				g.intercepts = []Intercept{{Host: host, Plain: true}}
			}
			g.enforce(&Rules{Hosts: []Host{host}})

			conn := admitted(t, g, target{localhost, netip.MustParseAddrPort(address).Port()})
			fmt.Fprintf(conn, "GET / HTTP/1.1\r\nHost: %s\r\n\r\n", address)
			resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
			noError(t, err)
			defer resp.Body.Close()

			g.enforce(&Rules{Hosts: append(rulesOf(t, "a.example").Hosts, host)})
			next <- "still"
			_, err = io.ReadFull(resp.Body, make([]byte, len("still\n")))
			noError(t, err)

			g.enforce(new(rulesOf(t, "a.example")))
			if _, err := io.ReadAll(resp.Body); err == nil {
				t.Error("the response ended as if it were whole")
			}
			<-hungUp
		})
	}
}

// admitted returns the sandbox's end of a connection to a target.
func admitted(t *testing.T, g *Gateway, to target) net.Conn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	noError(t, err)
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	noError(t, err)
	client, err := listener.Accept()
	noError(t, err)
	t.Cleanup(func() { closeAll(conn, client) })
	go g.admit(client.(*net.TCPConn), to)
	return conn
}

func TestLeaseOnAPrivateAddressNeedsAllowPrivate(t *testing.T) {
	l := lease{target: target{"db.example", 443}, addrs: []netip.Addr{netip.MustParseAddr("10.0.0.1")}}
	private, err := ParseHost("db.example:443", true)
	noError(t, err)
	if d := l.check(&Rules{Hosts: []Host{private}}); d != nil {
		t.Errorf("refused: %v", d)
	}
	if l.check(new(rulesOf(t, "db.example"))) == nil {
		t.Error("it goes on under network.allow alone")
	}
}
