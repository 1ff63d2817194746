package integration

import (
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/netip"
	"testing"

	"corral/integration/harness"
)

// startCompanyProxy starts a proxy that wants the login me:pw and sends every tunnel to site. It
// returns its address, which is private.
func startCompanyProxy(t *testing.T, site netip.Addr) string {
	t.Helper()
	addr := harness.Internet.Address(t, harness.PrivateV4)
	harness.Internet.ServeAt(t, addr, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("me:pw")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		upstream, err := net.Dial("tcp", net.JoinHostPort(site.String(), r.URL.Port()))
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer upstream.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}), addr.String())
	return addr.String()
}

func TestNetworkThroughTheUsersProxy(t *testing.T) {
	b := newNetbox(t)
	// Only the proxy can find this site: its names are not in the DNS.
	site := harness.Internet.Address(t, harness.PublicV4)
	harness.Internet.ServeAt(t, site, sayHost(), "far.proxied.example", "lan.proxied.example")
	greetAt(t, site, 7000)
	harness.Internet.Register("lan.proxied.example", harness.Internet.Address(t, harness.PrivateV4))
	harness.Internet.Serve(t, "near.proxied.example", sayHost())
	proxy := startCompanyProxy(t, site)
	b.Setenv("HTTPS_PROXY", "http://me:pw@"+proxy)
	b.Setenv("HTTP_PROXY", "http://me:pw@"+proxy)
	b.Setenv("NO_PROXY", "near.proxied.example")

	b.grant(`allow = ["*", "far.proxied.example:7000"]`)
	b.prints("far.proxied.example", curlTo("https://far.proxied.example")...)
	b.prints("far.proxied.example", curlTo("http://far.proxied.example")...)
	b.prints("hello", readGreeting("far.proxied.example", 7000)...)
	b.prints("near.proxied.example", curlTo("https://near.proxied.example")...)
	b.deniedNothing()
	b.refuses("connect lan.proxied.example:443: 10.77.", curlTo("https://lan.proxied.example")...)

	b.grant(`allow_private = ["lan.proxied.example"]`)
	b.prints("lan.proxied.example", curlTo("https://lan.proxied.example")...)
	b.refuses("resolve far.proxied.example", curlTo("https://far.proxied.example")...)
}

func TestNetworkLogsWhatTheProxyRefuses(t *testing.T) {
	b := newNetbox(t)
	proxy := startCompanyProxy(t, harness.Internet.Serve(t, "login.example", sayHost()))
	b.Setenv("HTTPS_PROXY", "http://me:wrong@"+proxy)
	b.grant(`allow = ["login.example"]`)
	b.refuses("connect login.example:443: proxy "+proxy+": answered 407", curlTo("https://login.example")...)
}
