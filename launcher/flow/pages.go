package flow

import "bytes"

const (
	pageCount    = 60 // which keeps the whole under 32 MB
	mostPages    = pageCount / 2
	slotBits     = 16
	slotsPerPage = 1 << slotBits
	pageLoad     = slotsPerPage * 3 / 4
)

// memory is what the launchers of one client share. Only the parts that are written take any room.
type memory struct {
	key     key
	results ordinal // the latest
	opened  uint64  // how many pages have been
	writing bool    // a result is being kept
	heads   [pageCount]head
	slots   [pageCount][slotsPerPage]slot
}

// An ordinal says which of a client's results something came in. The first is 1, and 0 is none.
type ordinal uint32

const (
	ordinalBits = 24
	lastOrdinal = 1<<ordinalBits - 1
)

// earlier returns the first of two results, of which either may be none.
func earlier(a, b ordinal) ordinal {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// A slot holds the high bits of a fingerprint and an ordinal, or is 0. The fingerprint's low bits chose the slot.
type slot uint64

func (s slot) holds(f fingerprint) bool { return uint64(s)>>ordinalBits == uint64(f)>>ordinalBits }

// An owner is a server's name, padded with zeros.
type owner [64]byte

func ownerOf(server string) (o owner) {
	copy(o[:], server)
	return o
}

func (o *owner) String() string { return string(bytes.TrimRight(o[:], "\x00")) }

// A head describes a page.
type head struct {
	opened      uint64 // its place in the order of all pages; 0 while it is free
	owner       owner
	private     bool // the server had private access
	credentials bool // it has fingerprints of any
	used        uint32
}

// A page is a hash table of one server's fingerprints. It is filled once, and dropped whole.
type page struct {
	*head
	slots *[slotsPerPage]slot
}

func (m *memory) page(i int) page { return page{&m.heads[i], &m.slots[i]} }

// probe returns the slot that holds a fingerprint, or else the empty one in which it belongs.
func (p page) probe(f fingerprint) *slot {
	i := uint16(f)
	for p.slots[i] != 0 && !p.slots[i].holds(f) {
		i++
	}
	return &p.slots[i]
}

// add keeps the earlier ordinal of a fingerprint that is there already. The page must have room.
func (p page) add(f fingerprint, result ordinal) {
	if s := p.probe(f); *s == 0 {
		p.used++
		*s = slot(f)&^lastOrdinal | slot(result)
	}
}

// pages are some of those in use.
type pages []page

func (m *memory) pagesWhere(wanted func(*head) bool) (found pages) {
	for i := range m.heads {
		if m.heads[i].opened != 0 && wanted(&m.heads[i]) {
			found = append(found, m.page(i))
		}
	}
	return found
}

// first returns the earliest result that had a fingerprint, or 0.
func (ps pages) first(f fingerprint) (result ordinal) {
	for _, p := range ps {
		result = earlier(result, ordinal(*p.probe(f)&lastOrdinal))
	}
	return result
}
