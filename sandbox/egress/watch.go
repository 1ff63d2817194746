package egress

import (
	"encoding/binary"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A watch is a kind of raw socket that sees the kernel refuse something: the
// reset for a TCP port with no listener, or "port unreachable" for UDP.
type watch struct{ family, protocol int }

var watches = [...]watch{
	{unix.AF_INET, unix.IPPROTO_TCP},
	{unix.AF_INET, unix.IPPROTO_ICMP},
	{unix.AF_INET6, unix.IPPROTO_TCP},
	{unix.AF_INET6, unix.IPPROTO_ICMPV6},
}

const (
	ipv4Watches = 2    // the rows of watches that every kernel has
	maxPacket   = 160  // two IPv4 headers with options, ICMP and UDP
	maxBacklog  = 4096 // more packets than a socket queues, so a flood cannot hold up Flush
)

// attachFilter keeps ordinary TCP traffic off the socket. Only the answer to a
// refused SYN has RST and ACK set and sequence number zero.
func (w watch) attachFilter(fd int) error {
	if w.protocol != unix.IPPROTO_TCP {
		return nil
	}
	const resetAck = 0x14
	program := []unix.SockFilter{
		{Code: unix.BPF_LDX | unix.BPF_B | unix.BPF_MSH}, // X = length of the IPv4 header
		{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_IND, K: 13},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: resetAck, Jf: 3},
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_IND, K: 4},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: 0, Jf: 1},
		{Code: unix.BPF_RET, K: maxPacket},
		{Code: unix.BPF_RET, K: 0},
	}
	if w.family == unix.AF_INET6 { // these sockets get no IP header
		program[0] = unix.SockFilter{Code: unix.BPF_LDX | unix.BPF_IMM}
	}
	return unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER,
		&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})
}

// refused returns the destination that a packet says was refused, if it says so.
func (w watch) refused(packet *[maxPacket]byte, from unix.Sockaddr) (netip.AddrPort, bool) {
	p := packet[:]
	var addr netip.Addr
	switch from := from.(type) {
	case *unix.SockaddrInet4:
		addr = netip.AddrFrom4(from.Addr)
		p = afterIPv4Header(p)
	case *unix.SockaddrInet6:
		addr = netip.AddrFrom16(from.Addr)
	}
	if w.protocol == unix.IPPROTO_TCP { // a reset comes from the port that was dialled
		return netip.AddrPortFrom(addr, sourcePort(p)), true
	}
	// "Port unreachable" quotes the datagram, after eight bytes of its own.
	kind := icmpKind{p[0], p[1]}
	quoted := p[8:]
	var udp []byte
	switch {
	case w.protocol == unix.IPPROTO_ICMP && kind == icmpKind{3, 3}:
		addr = netip.AddrFrom4([4]byte(quoted[ipv4Destination:]))
		udp = afterIPv4Header(quoted)
	case w.protocol == unix.IPPROTO_ICMPV6 && kind == icmpKind{1, 4}:
		addr = netip.AddrFrom16([16]byte(quoted[ipv6Destination:]))
		udp = quoted[ipv6HeaderSize:]
	default:
		return netip.AddrPort{}, false
	}
	// The stub's own reply bounces if the client has stopped waiting.
	fromStub := sourcePort(udp) == dnsPort
	return netip.AddrPortFrom(addr, destinationPort(udp)), !fromStub
}

// Offsets in an IP header.
const (
	ipv4Destination = 16
	ipv6Destination = 24
	ipv6HeaderSize  = 40
)

type icmpKind struct{ kind, code byte }

// TCP and UDP headers begin alike.
func sourcePort(header []byte) uint16      { return binary.BigEndian.Uint16(header) }
func destinationPort(header []byte) uint16 { return binary.BigEndian.Uint16(header[2:]) }

func afterIPv4Header(p []byte) []byte { return p[(p[0]&0xf)*4:] }

// A watcher reports the refusals that one raw socket sees.
type watcher struct {
	watch
	gateway *Gateway
	socket  syscall.RawConn
	mu      sync.Mutex // held from reading a packet until it is reported
}

func (g *Gateway) watch(file *os.File, kind watch) error {
	conn, err := net.FilePacketConn(file)
	if err != nil {
		return err
	}
	socket, err := conn.(*net.IPConn).SyscallConn()
	if err != nil {
		closeAll(conn)
		return err
	}
	w := &watcher{watch: kind, gateway: g, socket: socket}
	g.watchers = append(g.watchers, w)
	g.serve(conn, w.run)
	return nil
}

// run handles packets until the socket is closed.
func (w *watcher) run() {
	for {
		if w.socket.Read(w.next) != nil {
			return
		}
	}
}

// flush empties the socket. The kernel queues a packet here before it tells the
// server, so whatever the server has seen is either queued or under the lock.
func (w *watcher) flush() {
	_ = w.socket.Control(func(fd uintptr) { // fails only once closed
		for range maxBacklog {
			if !w.next(fd) {
				return
			}
		}
	})
}

// next handles one packet, and returns false if none was waiting.
func (w *watcher) next(fd uintptr) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	var packet [maxPacket]byte
	_, from, err := unix.Recvfrom(int(fd), packet[:], unix.MSG_DONTWAIT)
	if err != nil {
		return false
	}
	if dialled, ok := w.refused(&packet, from); ok {
		g := w.gateway
		if t := g.standIns.target(dialled); w.protocol == unix.IPPROTO_TCP {
			g.noteDialled(t.name)
			g.deny(g.rules.Load().unlisted(t))
		} else {
			g.deny(Denial{Action: "send", Target: t.String(), Reason: "UDP does not leave the sandbox"})
		}
	}
	return true
}
