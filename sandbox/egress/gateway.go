// Package egress is a sandbox's only way onto the network.
//
// Inside an empty network namespace, a DNS stub gives each allowed name a
// stand-in address, and one listener for each allowed port accepts whatever is
// dialled. Those sockets are served from outside, by a Gateway that maps the
// address back to its name, checks it and makes the real connection. Anything
// else is refused by the kernel, which has nowhere to send it; raw sockets only
// watch that happen.
//
// The package knows hosts and ports, and nothing of profiles, MCP or the log.
// Unless a host is intercepted, it does not restrict what is sent there, nor
// see a name that TLS hides (domain fronting, Encrypted Client Hello).
package egress

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"corral/sandbox/hint"
)

// What a server can make the launcher hold.
const (
	maxPorts       = 1024     // distinct ports in all entries: each is a listener
	maxConnections = 1024     // open at once
	maxUpstreams   = 8        // for one intercepted connection, whose HTTP/2 streams may each need their own
	maxExchanges   = 256      // intercepted requests at once
	maxUnread      = 1 << 20  // bytes of the response to each
	maxStandIns    = 16384    // distinct names resolved in one run
	maxHead        = 64 << 10 // bytes of a ClientHello or of an HTTP header block
)

// A Gateway serves one sandbox. Its methods may be called concurrently.
type Gateway struct {
	ctx         context.Context // ends at Close, and takes every socket with it
	cancel      context.CancelFunc
	rules       atomic.Pointer[Rules]
	leases      leases
	standIns    standIns
	watchers    []*watcher
	connections atomic.Int32
	exchanges   atomic.Int32
	handshakes  atomic.Int32
	running     sync.WaitGroup // the goroutines that serve a socket

	recordLookups atomic.Int32

	asker Asker
	lent  lentNames

	intercepts []Intercept
	authority  *authority
	roots      func() *x509.CertPool

	updating  sync.Mutex
	listen    func(port uint16) (*os.File, error)
	listening []uint16

	reporting sync.Mutex
	report    func(Denial)
}

// Serve starts a gateway on the sockets from Prepare, in the same order. It
// calls listen to have Listen run inside the sandbox, and closes all the files
// that it is given. Calls to report come one at a time and never after Close;
// report must not call Update, Flush or Close.
func Serve(sockets []*os.File, listen func(port uint16) (*os.File, error), rules Rules, report func(Denial)) (*Gateway, error) {
	defer closeAll(sockets...)
	if len(rules.Intercepts) > 0 && rules.authority == nil {
		return nil, errors.New("serve the sandbox's network: its intercepts have no CA")
	}
	g := &Gateway{listen: listen, report: report, intercepts: rules.Intercepts, authority: rules.authority, roots: trusted(rules.CAs)}
	g.asker = rules.Asker
	g.ctx, g.cancel = context.WithCancel(context.Background())
	g.rules.Store(&rules)
	if err := g.start(sockets); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Gateway) start(sockets []*os.File) error {
	if n := len(sockets) - 1; n != ipv4Watches && n != len(watches) {
		return fmt.Errorf("serve the sandbox's network: got %d sockets", len(sockets))
	}
	dns, err := net.FilePacketConn(sockets[0])
	if err != nil {
		return err
	}
	g.serve(dns, func() { g.serveDNS(dns) })
	for i, file := range sockets[1:] {
		if err := g.watch(file, watches[i]); err != nil {
			return err
		}
	}
	return g.Update(*g.rules.Load())
}

// Update replaces the rules, and resets the open connections that they do not
// allow. They hold even after an error, which says that some port stays closed.
func (g *Gateway) Update(rules Rules) error {
	g.updating.Lock()
	defer g.updating.Unlock()
	if g.ctx.Err() != nil {
		return nil // a closed gateway allows nothing
	}
	rules.Hosts = slices.Clone(rules.Hosts)
	err := g.openPorts(rules)
	g.enforce(&rules)
	return err
}

// Ports counts the TCP ports on which the gateway listens.
func (g *Gateway) Ports() int {
	g.updating.Lock()
	defer g.updating.Unlock()
	return len(g.listening)
}

func (g *Gateway) openPorts(rules Rules) error {
	ports := slices.DeleteFunc(rules.ports(), func(port uint16) bool { return slices.Contains(g.listening, port) })
	if n := len(g.listening) + len(ports); n > maxPorts {
		return hint.Errorf("the allowed hosts cover %d ports, and the limit is %d", n, maxPorts).
			Hint("narrow the port ranges")
	}
	for _, port := range ports {
		if err := g.open(port); err != nil {
			return fmt.Errorf("open port %d in the sandbox: %w", port, err)
		}
		g.listening = append(g.listening, port)
	}
	return nil
}

func (g *Gateway) open(port uint16) error {
	file, err := g.listen(port)
	if err != nil {
		return err
	}
	defer closeAll(file)
	listener, err := net.FileListener(file)
	if err != nil {
		return err
	}
	g.serve(listener, func() { g.accept(listener.(*net.TCPListener)) })
	return nil
}

// Flush returns once the refusals that the server has seen have been reported.
// Only the kernel's and lent names can be behind: the gateway reports before it refuses.
func (g *Gateway) Flush() {
	for _, w := range g.watchers {
		w.flush()
	}
	g.reportLent()
}

// Close flushes, then ends every connection without waiting for its data. It returns once the sockets are closed.
func (g *Gateway) Close() {
	g.Flush()
	// A program that distrusts the CA says so and exits at once. Its alert must still be read.
	const patience = time.Second
	for start := time.Now(); g.handshakes.Load() > 0 && time.Since(start) < patience; {
		time.Sleep(time.Millisecond)
	}
	g.reporting.Lock()
	g.cancel()
	g.reporting.Unlock()

	g.updating.Lock() // an Update that is under way may still open a port
	defer g.updating.Unlock()
	g.running.Wait()
}

// serve runs work in a goroutine that Close waits for. The socket is closed
// when work returns, or when the gateway closes, which must make work return.
func (g *Gateway) serve(socket io.Closer, work func()) {
	g.running.Go(func() {
		release := g.own(socket)
		defer release()
		work()
	})
}

func (g *Gateway) deny(d Denial) {
	g.reporting.Lock()
	defer g.reporting.Unlock()
	if g.ctx.Err() == nil {
		g.report(d)
	}
}

// own closes c when the gateway closes, or when release is called.
func (g *Gateway) own(c io.Closer) (release func()) {
	stop := context.AfterFunc(g.ctx, func() { closeAll(c) })
	return func() {
		stop()
		closeAll(c)
	}
}

// closeAll closes sockets, for which a failure to close loses nothing.
func closeAll[C io.Closer](sockets ...C) {
	for _, s := range sockets {
		_ = s.Close()
	}
}
