package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

const (
	loopbackIndex = 1 // of lo, in every network namespace
	dnsPort       = 53
)

// Prepare sets up the empty network namespace that the caller is in, and
// returns the sockets for Serve. It needs CAP_NET_ADMIN, CAP_NET_RAW and
// CAP_NET_BIND_SERVICE there.
//
// Every address becomes local, so a connection to anywhere ends at a listener
// from Listen or is reset by the kernel.
func Prepare() (sockets []*os.File, err error) {
	defer func() {
		if err != nil {
			closeAll(sockets...)
			sockets = nil
			err = fmt.Errorf("set up the sandbox's network: %w", err)
		}
	}()
	if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Index: loopbackIndex}}); err != nil {
		return nil, fmt.Errorf("bring up lo: %w", err)
	}
	if err := routeLocally(net.IPv4zero.To4(), net.IPv4(127, 0, 0, 1)); err != nil {
		return nil, fmt.Errorf("route IPv4: %w", err)
	}
	watched := watches[:]
	// The kernel answers EOPNOTSUPP if it has no IPv6 and EACCES if that is switched off.
	if err := routeLocally(net.IPv6zero, nil); errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EACCES) {
		watched = watches[:ipv4Watches]
	} else if err != nil {
		return nil, fmt.Errorf("route IPv6: %w", err)
	}

	dns, err := socket(unix.AF_INET, unix.SOCK_DGRAM, 0, func(fd int) error {
		return unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: dnsPort})
	})
	if err != nil {
		return nil, fmt.Errorf("open the DNS socket: %w", err)
	}
	sockets = append(sockets, dns)
	for _, w := range watched {
		raw, err := socket(w.family, unix.SOCK_RAW, w.protocol, w.attachFilter)
		if err != nil {
			return sockets, fmt.Errorf("open a raw socket: %w", err)
		}
		sockets = append(sockets, raw)
	}
	return sockets, nil
}

// Listen returns a listener for one TCP port of every address in the caller's
// namespace. The server can then not listen on that port itself.
func Listen(port uint16) (*os.File, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", target{port: port}.String())
	if err != nil {
		return nil, err
	}
	defer closeAll(listener)
	return listener.(*net.TCPListener).File()
}

// routeLocally is "ip route add local ZERO/0 dev lo src SOURCE".
func routeLocally(zero, source net.IP) error {
	return netlink.RouteAdd(&netlink.Route{
		LinkIndex: loopbackIndex,
		Dst:       &net.IPNet{IP: zero, Mask: net.IPMask(zero)},
		Src:       source,
		Table:     unix.RT_TABLE_LOCAL,
		Type:      unix.RTN_LOCAL,
		Scope:     netlink.SCOPE_HOST,
	})
}

func socket(family, kind, protocol int, configure func(fd int) error) (*os.File, error) {
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return nil, err
	}
	if err := configure(fd); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), "egress"), nil
}
