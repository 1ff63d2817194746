package egress

import (
	"encoding/binary"
	"net/netip"
	"sync"
)

// Servers refuse addresses that the registries list as special, so stand-ins come from ordinary space: a corner
// of a military block that serves nothing to the public. No rule covers a literal address there, not even "*".
const (
	standInRange = "29.231.128.0/17"
	firstStandIn = 29<<24 | 231<<16 | 128<<8 | 1
)

// standIns gives each name an address of its own. None is ever reused, so a
// cached answer cannot come to mean another host.
type standIns struct {
	mu    sync.Mutex
	names []string
	index map[string]uint32
}

func isStandIn(addr netip.Addr) bool { return netip.MustParsePrefix(standInRange).Contains(addr) }

// address returns the stand-in for name, or false if the table is full.
func (s *standIns) address(name string) (addr [4]byte, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i, known := s.index[name]
	if !known {
		if len(s.names) == maxStandIns {
			return addr, false
		}
		if s.index == nil {
			s.index = map[string]uint32{}
		}
		i = uint32(len(s.names))
		s.names = append(s.names, name)
		s.index[name] = i
	}
	binary.BigEndian.PutUint32(addr[:], firstStandIn+i)
	return addr, true
}

// target returns what the server meant by dialling an address.
func (s *standIns) target(dialled netip.AddrPort) target {
	s.mu.Lock()
	defer s.mu.Unlock()
	addr := dialled.Addr().Unmap().WithZone("")
	if addr.Is4() {
		if i := binary.BigEndian.Uint32(addr.AsSlice()) - firstStandIn; i < uint32(len(s.names)) {
			return target{s.names[i], dialled.Port()}
		}
	}
	return target{addressName(addr), dialled.Port()}
}
