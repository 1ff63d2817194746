package egress

import (
	"context"
	"net"
)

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

func (l *oneListener) Accept() (net.Conn, error) {
	if conn := l.conn; conn != nil {
		l.conn = nil
		return conn, nil
	}
	<-l.ended
	return nil, net.ErrClosed
}

func (l *oneListener) Close() error   { return nil }
func (l *oneListener) Addr() net.Addr { return l.addr }
