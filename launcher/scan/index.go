package scan

import (
	"bytes"
	"encoding/binary"
	"strings"
	"sync"
)

const (
	gramSize  = 4
	blockSize = 16
	hashBits  = 15
	// foldBit lowers a letter. It also merges some punctuation, which costs only a second look.
	foldBit = 0x20
	// foldGram does that to four bytes at once.
	foldGram = 0x20202020
)

// An index finds all anchors in one pass. It holds four bytes of each, a gram, at two
// adjacent offsets, so only every second offset of a line needs a look.
type index struct {
	first   [1 << hashBits]uint8 // by a gram's hash, into entries; 0 for none
	entries []indexEntry
}

type indexEntry struct {
	gram   uint32
	offset int // of the gram in the anchor
	anchor *anchor
	next   uint8 // the next entry with that hash
}

// An anchor is one of a cue's, with what must stand near it.
type anchor struct {
	text          string
	before, after int
	companions    [][]byte
}

// cueIndex is built on first use, which keeps it out of the launch.
var cueIndex = sync.OnceValue(func() *index {
	x := &index{entries: make([]indexEntry, 1)}
	for _, c := range cues {
		companions := bytes.Split([]byte(c.companions), []byte(","))
		for marked := range strings.SplitSeq(c.anchors, ",") {
			rarest := max(0, strings.IndexByte(marked, '^'))
			a := &anchor{text: strings.Replace(marked, "^", "", 1), before: c.before, after: c.after, companions: companions}
			x.add(a, rarest)
			x.add(a, rarest+1)
		}
	}
	return x
})

func (x *index) add(a *anchor, offset int) {
	gram := gramAt([]byte(a.text[offset:]))
	x.entries = append(x.entries, indexEntry{gram: gram, offset: offset, anchor: a, next: x.first[hash(gram)]})
	x.first[hash(gram)] = uint8(len(x.entries) - 1)
}

func gramAt(b []byte) uint32 { return binary.LittleEndian.Uint32(b) | foldGram }

// hash multiplies by the golden ratio and keeps the top bits.
func hash(gram uint32) uint32 { return (gram * 0x9E3779B1) >> (32 - hashBits) }

// search calls judge for each anchor in the line, and returns the first reason that it gives.
func (x *index) search(line []byte, judge func(at int, a *anchor) string) (why string) {
	for block := x.nextBlock(line, 0); block < len(line); block = x.nextBlock(line, block+blockSize) {
		for i := block; i < block+blockSize && i+gramSize <= len(line); i += 2 {
			gram := gramAt(line[i:])
			for n := x.first[hash(gram)]; n != 0; n = x.entries[n].next {
				entry := &x.entries[n]
				start := i - entry.offset
				if entry.gram != gram || !hasFolded(line, start, entry.anchor.text) {
					continue
				}
				if why := judge(start, entry.anchor); why != "" {
					return why
				}
			}
		}
	}
	return ""
}

// nextBlock returns the first block from i that may hold an anchor, or else the last.
// Nearly all of a large result passes only through here, so a block takes a single branch.
func (x *index) nextBlock(line []byte, i int) int {
	const span = blockSize + 2 // the last gram reaches into the next block
	first := &x.first
	at := func(b []byte) uint8 { return first[hash(gramAt(b))] }
	for ; i+span <= len(line); i += blockSize {
		b := (*[span]byte)(line[i : i+span])
		if at(b[0:])|at(b[2:])|at(b[4:])|at(b[6:])|at(b[8:])|at(b[10:])|at(b[12:])|at(b[14:]) != 0 {
			break
		}
	}
	return i
}

// hasFolded reports whether text stands at offset i, in either case.
func hasFolded(line []byte, i int, text string) bool {
	if i < 0 || i+len(text) > len(line) {
		return false
	}
	for j := range len(text) {
		if line[i+j]|foldBit != text[j]|foldBit {
			return false
		}
	}
	return true
}

// accompanied reports whether a companion stands near the anchor at offset i.
func (a *anchor) accompanied(line []byte, i int) bool {
	var buffer [2 * reach]byte
	size := copy(buffer[:], line[max(0, i-a.before):min(len(line), i+a.after)])
	// A line can be all anchors, so this is folded eight bytes at a time.
	const foldEight = 0x2020202020202020
	for j := 0; j < size; j += 8 {
		binary.LittleEndian.PutUint64(buffer[j:], binary.LittleEndian.Uint64(buffer[j:])|foldEight)
	}
	for _, companion := range a.companions {
		if bytes.Contains(buffer[:size], companion) {
			return true
		}
	}
	return false
}
