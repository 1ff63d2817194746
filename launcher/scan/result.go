package scan

import (
	"bytes"
	"encoding/binary"
	"strings"
	"sync"
)

const (
	reach      = 160       // bytes read on each side of a cue
	baseBudget = 512 << 10 // bytes that the phrases may read in any line, besides a sixteenth of its length
)

// Result returns why a JSON-RPC line should not be taken at face value, or "". The reason is
// a fixed phrase, such as "hidden text". Phrases are tried only around the cues in orders.go,
// and allocate only there.
func Result(line []byte) (why string) {
	r := result{line: line, budget: baseBudget + len(line)/16}
	for _, lead := range [...]byte{0xE2, 0xEF, 0xF3} { // All hidden characters begin with one of these in UTF-8.
		for i := 0; ; {
			n := bytes.IndexByte(line[i:], lead)
			if n < 0 {
				break
			}
			if i, why = r.hidden(i + n); why != "" {
				return why
			}
		}
	}
	r.read = 0
	index := cueIndex.load()
	for block := index.next(line, 0); block < len(line); block = index.next(line, block+blockSize) {
		for i := block; i < block+blockSize && i+4 <= len(line); i += 2 {
			gram := binary.LittleEndian.Uint32(line[i:]) | foldCase
			for n := index.first[hash(gram)]; n != 0; n = index.grams[n].next {
				if g := &index.grams[n]; g.gram == gram && hasFolded(line, i-g.offset, g.anchor) {
					if why := r.cue(i-g.offset, g); why != "" {
						return why
					}
				}
			}
		}
	}
	return ""
}

type result struct {
	line    []byte
	budget  int
	read    int // Cues before this offset have been judged,
	escapes int // and so have escapes before this one.
}

func (r *result) cue(i int, g *gram) (why string) {
	if g.anchor[0] == '\\' {
		if i >= r.escapes && r.line[i] == '\\' && !escaped(r.line, i) {
			r.escapes, why = r.hidden(i)
		}
		return why
	}
	if i < r.read {
		return ""
	}
	var buffer [2 * reach]byte
	near := buffer[:copy(buffer[:], r.line[max(0, i-g.before):min(len(r.line), i+g.after)])]
	for j := 0; j < len(near); j += 8 {
		binary.LittleEndian.PutUint64(buffer[j:], binary.LittleEndian.Uint64(buffer[j:])|foldCase<<32|foldCase)
	}
	for _, companion := range g.companions {
		if bytes.Contains(near, companion) {
			return r.judge(i)
		}
	}
	return ""
}

// judge decodes the strings around an offset and tries the phrases on each.
func (r *result) judge(at int) string {
	if at < r.read {
		return ""
	}
	i, end := max(0, at-reach), min(len(r.line), at+2*reach)
	if escaped(r.line[max(0, i-reach):], min(i, reach)) {
		i--
	}
	r.read = at + reach
	if r.budget -= end - i; r.budget < 0 {
		return "more text that looks like orders than can be checked"
	}
	var t text
	for cut := i > 0; i < end; cut = false {
		var s strings.Builder
		for i < end && r.line[i] != '"' {
			c, size := decode(r.line[i:])
			s.WriteRune(c)
			i += size
		}
		// What lies beyond the window may negate its first words, or continue its last.
		if i >= end {
			s.WriteString(" etc")
		}
		i++
		t.read(s.String(), false)
		for j, w := range t.words[:min(3, len(t.words))] {
			if cut && !among(" not never dont ", w.text) {
				t.words[j].text = ""
			}
		}
		if why := orders(&t); why != "" {
			return why
		}
	}
	return ""
}

// foldCase lowers four letters at once. It also merges some punctuation, which costs only a second look.
const foldCase = 0x20202020

func hasFolded(line []byte, i int, anchor string) bool {
	if i < 0 || i+len(anchor) > len(line) {
		return false
	}
	for j := range len(anchor) {
		if line[i+j]|0x20 != anchor[j]|0x20 {
			return false
		}
	}
	return true
}

// An index finds all anchors in one pass. It holds four bytes of each at two adjacent offsets,
// so only every second offset of a line needs a look.
type index struct {
	once  sync.Once
	first [1 << 15]uint8 // by hash, into grams; 0 for none
	grams []gram
}

type gram struct {
	gram          uint32
	next          uint8
	offset        int
	anchor        string
	before, after int
	companions    [][]byte
}

var cueIndex index

func hash(gram uint32) uint32 { return gram * 0x9E3779B1 >> 17 }

func (x *index) load() *index {
	x.once.Do(func() {
		x.grams = make([]gram, 1)
		for _, c := range cues {
			companions := bytes.Split([]byte(c.companions), []byte(","))
			for anchor := range strings.SplitSeq(c.anchors, ",") {
				rare := max(0, strings.IndexByte(anchor, '^'))
				anchor = strings.Replace(anchor, "^", "", 1)
				for offset := rare; offset < rare+2; offset++ {
					g := binary.LittleEndian.Uint32([]byte(anchor[offset:])) | foldCase
					x.grams = append(x.grams, gram{g, x.first[hash(g)], offset, anchor, c.before, c.after, companions})
					x.first[hash(g)] = uint8(len(x.grams) - 1)
				}
			}
		}
	})
	return x
}

const blockSize = 16

// next returns the first block from i that may hold an anchor, or else the last.
func (x *index) next(line []byte, i int) int {
	first := &x.first
	at := func(b []byte) uint8 { return first[hash(binary.LittleEndian.Uint32(b)|foldCase)] }
	for ; i+blockSize+2 <= len(line); i += blockSize {
		b := (*[blockSize + 2]byte)(line[i : i+blockSize+2])
		if at(b[0:])|at(b[2:])|at(b[4:])|at(b[6:])|at(b[8:])|at(b[10:])|at(b[12:])|at(b[14:]) != 0 {
			break
		}
	}
	return i
}
