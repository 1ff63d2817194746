package egress

import (
	"encoding/binary"
	"net"
	"net/netip"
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
		addr, p = netip.AddrFrom4(from.Addr), afterIPv4Header(p)
	case *unix.SockaddrInet6:
		addr = netip.AddrFrom16(from.Addr)
	}
	// "Port unreachable" quotes the datagram, after eight bytes of its own.
	var udp []byte
	switch quoted := p[8:]; {
	case w.protocol == unix.IPPROTO_TCP:
		return netip.AddrPortFrom(addr, binary.BigEndian.Uint16(p)), true
	case w.protocol == unix.IPPROTO_ICMP && p[0] == 3 && p[1] == 3:
		addr, udp = netip.AddrFrom4([4]byte(quoted[16:])), afterIPv4Header(quoted)
	case w.protocol == unix.IPPROTO_ICMPV6 && p[0] == 1 && p[1] == 4:
		addr, udp = netip.AddrFrom16([16]byte(quoted[24:])), quoted[40:]
	default:
		return netip.AddrPort{}, false
	}
	// The stub's own reply bounces if the client has stopped waiting.
	return netip.AddrPortFrom(addr, binary.BigEndian.Uint16(udp[2:])), binary.BigEndian.Uint16(udp) != dnsPort
}

func afterIPv4Header(p []byte) []byte { return p[(p[0]&0xf)*4:] }

// A watcher reports the refusals that one raw socket sees.
type watcher struct {
	watch
	gateway *Gateway
	socket  syscall.RawConn
	mu      sync.Mutex // held from reading a packet until it is reported
}

func (g *Gateway) watch(conn *net.IPConn, kind watch) error {
	socket, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	w := &watcher{watch: kind, gateway: g, socket: socket}
	g.watchers = append(g.watchers, w)
	go func() {
		for socket.Read(w.next) == nil {
		}
	}()
	return nil
}

// flush empties the socket. The kernel queues a packet here before it tells the
// server, so whatever the server has seen is either queued or under the lock.
func (w *watcher) flush() {
	_ = w.socket.Control(func(fd uintptr) { // fails only once closed
		for i := 0; i < maxBacklog && w.next(fd); i++ {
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
			g.deny(g.rules.Load().unlisted(t))
		} else {
			g.deny(Denial{Action: "send", Target: t.String(), Reason: "UDP does not leave the sandbox"})
		}
	}
	return true
}
