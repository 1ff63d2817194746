package egress

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"net/netip"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"
	"sync"
)

// An Intercept has the launcher read and change the HTTP exchanges with a host,
// so that the sandbox can use a credential that it never holds. It allows
// nothing: Rules.Hosts must list the host too. The first that matches applies.
type Intercept struct {
	Host  Host
	Plain bool // HTTP without TLS, on both sides

	// Request sees each request on its way out, and Response each answer. Either
	// may be nil, and they are called concurrently. An error refuses the
	// exchange, and its text goes to the sandbox and into a Denial.
	Request  func(*http.Request) error
	Response func(*http.Response) error
}

// A refusal is an error that is the gateway's decision, and not the network's.
type refusal struct{ error }

// An interception is one connection of the sandbox, and those made for it.
type interception struct {
	Intercept
	target   target
	upstream *http.Transport
}

// intercept is carry for an intercepted host.
func (g *Gateway) intercept(client *net.TCPConn, t target, in Intercept) {
	ctx, cancel := context.WithCancel(g.ctx)
	defer cancel()
	x := interception{in, t, &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			conn, release, err := g.dial(t)
			if err != nil {
				return nil, err
			}
			return endingWith(ctx, conn, release), nil
		},
		ForceAttemptHTTP2: true, DisableCompression: true, TLSHandshakeTimeout: dialTimeout,
		MaxConnsPerHost: maxUpstreams, HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: maxUnread},
	}}
	quiet := log.New(io.Discard, "", 0)
	// It uses the transport directly, so a redirect goes back to the sandbox unfollowed.
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: x, FlushInterval: -1, ErrorLog: quiet,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			// Other errors may quote the upstream, and with it a credential.
			status, reason := http.StatusBadGateway, "the exchange with "+t.String()+" failed"
			if network, ok := errors.AsType[*net.OpError](err); ok {
				reason += ": " + printable(network.Error())
			}
			if _, refused := errors.AsType[refusal](err); refused {
				status, reason = http.StatusForbidden, printable(err.Error())
				g.deny(t.refused(reason))
			}
			http.Error(w, "corral: "+reason, status)
		},
	}
	var conn net.Conn = endingConn{client, cancel}
	if !in.Plain {
		x.upstream.TLSClientConfig = &tls.Config{RootCAs: g.roots()}
		secure := tls.Server(conn, &tls.Config{
			NextProtos: []string{"h2", "http/1.1"},
			GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
				if hello.ServerName != "" && !t.isCalled(hello.ServerName) {
					return nil, refusal{errors.New("TLS names another host: " + hello.ServerName)}
				}
				return g.authority.certificate(t)
			},
		})
		if conn = secure; !g.shakeHands(secure, t) {
			return
		}
	}
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			defer g.exchanges.Add(-1)
			if g.exchanges.Add(1) > maxExchanges {
				proxy.ErrorHandler(w, r, refusal{fmt.Errorf("more than %d requests at once", maxExchanges)})
				return
			}
			_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is
			proxy.ServeHTTP(w, r)
		}),
		ErrorLog: quiet, MaxHeaderBytes: maxHead,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	_ = server.Serve(&oneListener{conn, client.LocalAddr(), ctx.Done()}) // always an error, once the connection ends
}

// shakeHands reports whether TLS with the sandbox is up, and logs why not.
func (g *Gateway) shakeHands(conn *tls.Conn, t target) bool {
	g.handshakes.Add(1)
	defer g.handshakes.Add(-1)
	err := conn.Handshake()
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	alert, _ := errors.AsType[*net.OpError](err)
	switch _, refused := errors.AsType[refusal](err); {
	case refused:
		g.deny(t.refused(printable(err.Error())))
	case notTLS:
		g.deny(t.refused("a host that gets a secret takes only HTTPS"))
	case alert != nil && strings.HasSuffix(alert.Op, " error"): // OpenSSL's alert comes unencrypted, which is a "local error"
		g.deny(t.refused("the program does not trust corral's CA: have it read the file in SSL_CERT_FILE"))
	}
	return err == nil
}

// RoundTrip checks one request, and makes it.
func (x interception) RoundTrip(req *http.Request) (*http.Response, error) {
	scheme, port := "https", strconv.Itoa(httpsPort)
	if x.Plain {
		scheme, port = "http", strconv.Itoa(httpPort)
	}
	named := url.URL{Host: req.Host}
	if named.Port() != "" {
		port = named.Port()
	}
	switch {
	// The answer to TRACE is the request, with whatever was added to it.
	case req.Method == http.MethodConnect || req.Method == http.MethodTrace || req.URL.Opaque != "":
		return nil, refusal{errors.New("an intercepted host takes only ordinary HTTP requests")}
	case !x.target.isCalled(named.Hostname()) || port != strconv.Itoa(int(x.target.port)):
		return nil, refusal{errors.New("the request names another host: " + req.Host)}
	}
	// The proxy passes interim responses on by itself, and Response would not see their headers.
	req = req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		Got1xxResponse: func(_ int, header textproto.MIMEHeader) error { clear(header); return nil },
	}))
	req.URL.Scheme, req.URL.Host, req.URL.User = scheme, req.Host, nil
	dropH2C(req)
	if x.Request != nil {
		if err := x.Request(req); err != nil {
			return nil, refusal{err}
		}
	}
	resp, err := x.upstream.RoundTrip(req)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, refusal{err} // the sandbox saw a good certificate, so only we can say
	}
	if err == nil && x.Response != nil {
		if err := x.Response(resp); err != nil {
			closeAll(resp.Body)
			return nil, refusal{err}
		}
	}
	return resp, err
}

// isCalled reports whether a client that says name means t.
func (t target) isCalled(name string) bool {
	if addr, err := netip.ParseAddr(name); err == nil {
		return addressName(addr.Unmap()) == t.name
	}
	return foldName(name) == t.name
}

// trusted returns a function that loads the system's roots and the user's, once.
func trusted(cas []byte) func() *x509.CertPool {
	return sync.OnceValue(func() *x509.CertPool {
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		pool.AppendCertsFromPEM(cas)
		return pool
	})
}

// An endingConn says when it is closed, whether by the server or after an upgrade.
type endingConn struct {
	net.Conn
	ended func()
}

func (c endingConn) Close() error {
	defer c.ended()
	return c.Conn.Close()
}

// endingWith returns a connection that does not outlast ctx. Release closes conn.
func endingWith(ctx context.Context, conn net.Conn, release func()) net.Conn {
	stop := context.AfterFunc(ctx, release)
	return endingConn{conn, func() {
		stop()
		release()
	}}
}

// A oneListener gives an http.Server one connection, and fails when that has ended.
type oneListener struct {
	conn  net.Conn
	addr  net.Addr
	ended <-chan struct{}
}

func (l *oneListener) Accept() (conn net.Conn, err error) {
	if conn, l.conn = l.conn, nil; conn != nil {
		return conn, nil
	}
	<-l.ended
	return nil, net.ErrClosed
}

func (l *oneListener) Close() error   { return nil }
func (l *oneListener) Addr() net.Addr { return l.addr }
