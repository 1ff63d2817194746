package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"corral/integration/harness"
)

// proseOf returns so many bytes of words that never repeat, since a repeat would need no new fingerprint.
func proseOf(size int) string {
	random := rand.New(rand.NewPCG(uint64(size), 0))
	gaps := []string{" ", " ", " ", " ", " ", " ", " ", ", ", ": ", ".\n"}
	var text strings.Builder
	for text.Len() < size {
		for range 2 + random.IntN(7) {
			text.WriteByte(byte('a' + random.IntN(26)))
		}
		text.WriteString(gaps[random.IntN(len(gaps))])
	}
	return text.String()[:size]
}

// reads times the reading of a text. A large result's fingerprints are taken while the client reads it, and
// the next result waits for them. So an untimed read ends each round, which keeps that work out of the other side's.
func (fs filesystem) reads(command []string, size, repeats int) measure {
	text := sync.OnceValue(func() string { return fs.note(fmt.Sprintf("prose%d.txt", size), proseOf(size)) })
	last := sync.OnceValue(func() string { return fs.note("last.txt", "done") })
	session := sync.OnceValue(func() *harness.RawSession { return openAndList(fs.User, command) })
	return warm(func() float64 {
		s := session()
		defer call(s, "read_text_file", last())
		return milliseconds(repeats, func() { call(s, "read_text_file", text()) })()
	})
}

// flowRows are what noticing flows costs. They compare with a user whose launchers cannot keep fingerprints.
func flowRows(b *testing.B, fs filesystem) []comparison {
	plain := newFilesystem(b)
	plain.Write(".local/state/corral/flows", "")
	const what, against = "Fingerprints: ", "none kept"
	versus := func(name string, size, repeats int, t target) comparison {
		return comparison{what + name, "ms", fs.reads(fs.confined, size, repeats), against, plain.reads(plain.confined, size, repeats), t}
	}
	return []comparison{
		versus("small call", 200, 100, ratioAtMost(1.05)),
		{what + "small call to a server with \"*\", after 1 MB from another", "ms", fs.openCalls(), against, plain.openCalls(), ratioAtMost(1.05)},
		versus("read 1 MB", 1<<20, 1, ratioAtMost(1.15)),
		versus("read 1 MB, ten times without a pause", 1<<20, 10, ratioAtMost(1.15)),
		versus("read 10 MB", 10<<20, 1, ratioAtMost(1.15)),
		{what + "read 10 MB, and be ready for the next call", "ms", fs.covers(10 << 20), "1 MB", fs.covers(1 << 20), ratioAtMost(10)},
	}
}

// covers times a read until its fingerprints are all there.
func (fs filesystem) covers(size int) measure {
	round := fs.reads(fs.confined, size, 1)
	return warm(milliseconds(1, func() { round() }))
}

// openCalls times a small call whose arguments are looked up.
func (fs filesystem) openCalls() measure {
	const access = `files.read = ["~/notes"]` + "\n" + `network.allow = ["*"]` + "\nlimits.calls_per_minute = 100000"
	arguments := sync.OnceValue(func() string {
		harness.RealServer{Command: fs.bare, Access: access}.Install(fs.User, "open")
		fs.reads(fs.confined, 1<<20, 1)()
		return fs.note("a-name-that-is-as-long-as-a-usual-link.txt", proseOf(100))
	})
	calls := fs.calls([]string{"corral", "run", "open"}, "read_text_file", arguments, 100)
	return func() float64 {
		arguments()
		return calls()
	}
}
