package integration

import (
	"io"
	"net/http"
	"testing"

	"corral/integration/harness"
)

func TestNetworkTLSMustNameTheHostDialled(t *testing.T) {
	b := newNetbox(t)
	hostSites(t, harness.Internet.Address(t, harness.PublicV4), "good.sni.example", "evil.sni.example")
	b.grant(`allow = ["good.sni.example"]`)
	b.refuses("connect good.sni.example:443: TLS names another host: evil.sni.example",
		curlTo("--connect-to", "::good.sni.example:", "https://evil.sni.example")...)
	b.refuses("connect good.sni.example:443: port 443 carries only TLS", curlTo("http://good.sni.example:443")...)
	b.grant(`allow = ["evil.sni.example"]`)
	b.prints("evil.sni.example", curlTo("https://evil.sni.example")...)
}

func TestNetworkEveryRequestMustNameTheHostDialled(t *testing.T) {
	b := newNetbox(t)
	harness.Internet.Serve(t, "good.host.example", sayHost())
	// Each request offers an upgrade that the mock does not take, which must not end the checks.
	overOneConnection := func(hosts ...string) []string {
		return pythonNet(`
import http.client
c = http.client.HTTPConnection("good.host.example")
c.connect()
c.auto_open = False
for host in sys.argv[1:]:
    c.request("POST", "/", iter([b"a", b"b"]), {"Host": host, "Connection": "Upgrade", "Upgrade": "echo"})
    print(c.getresponse().read().decode(), end=" ")`, hosts...)
	}
	const denial = "connect good.host.example:80: the request names another host: "
	b.grant(`allow = ["good.host.example:80"]`)
	b.prints("good.host.example good.host.example:80", overOneConnection("good.host.example", "good.host.example:80")...)
	b.refuses(denial+"first.example", overOneConnection("first.example")...)
	b.refuses(denial+"second.example", overOneConnection("good.host.example", "second.example")...)
}

func TestNetworkHTTPStreamsAndUpgrades(t *testing.T) {
	b := newNetbox(t)
	harness.Internet.Serve(t, "echo.example", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") == "" {
			body, _ := io.ReadAll(r.Body)
			_, _ = w.Write(body)
		} else if conn, buffered, err := http.NewResponseController(w).Hijack(); err == nil {
			defer conn.Close()
			_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\n\r\n")
			_, _ = io.CopyN(conn, buffered, int64(len("early late")))
		}
	}))
	b.grant(`allow = ["echo.example:80"]`)
	b.prints("body", curlTo("-H", "Expect: 100-continue", "--expect100-timeout", "600", "-d", "body", "http://echo.example")...)
	b.prints("body", curlTo("--http2", "-d", "body", "http://echo.example")...)
	b.prints("early late", pythonNet(`
s = socket.create_connection(("echo.example", 80))
s.sendall(b"HEAD / HTTP/1.1\r\nHost: echo.example\r\n\r\n"
          b"GET / HTTP/1.1\r\nHost: echo.example\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\nearly")
replies = s.makefile()
while " 101 " not in next(replies):
    pass
s.sendall(b" late")
print(replies.read())`)...)
	b.deniedNothing()
}
