package credential

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"corral/profiles"
)

const value = "ghp_abababab/cd"

func text() *rapid.Generator[string] {
	parts := rapid.SliceOf(rapid.SampledFrom([]string{value, value[:9], "g", "ab", " ", "\n", strings.Repeat("x", 200)}))
	return rapid.Map(parts, func(parts []string) string { return strings.Join(parts, "") })
}

// However a stream is cut, into reads or into frames, it comes out as the whole would.
func TestEchoesInPieces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret, rest := New("T", profiles.Secret{}, value), text().Draw(t, "text")
		want := strings.ReplaceAll(rest, value, secret.StandIn)
		s := newScrubber(secret.echoes)
		var read, sent, framed []byte
		for last := false; !last; {
			n := rapid.IntRange(0, len(rest)).Draw(t, "piece")
			piece := []byte(rest[:n])
			rest, last = rest[n:], n == len(rest)
			read = append(read, s.next(piece, last)...)
			sent = append(append(sent, frame(final|control|1, nil)...), frame(map[bool]byte{true: final}[last], piece)...)
		}
		out := &pieces{next: newScrubber(secret.echoes).frames(bytes.NewReader(sent))}
		for _, length, err := readFrameHead(out); err == nil; _, length, err = readFrameHead(out) {
			payload, _ := io.ReadAll(io.LimitReader(out, int64(length)))
			framed = append(framed, payload...)
		}
		if string(read) != want || string(framed) != want {
			t.Fatalf("read %q, framed %q, want %q", read, framed, want)
		}
	})
}

func TestDelaysTellNothingOfTheValue(t *testing.T) {
	passed := func(piece string) int {
		return len(newScrubber(New("T", profiles.Secret{}, value).echoes).next([]byte(piece), false))
	}
	if right, wrong, event := passed("a ghp_abab"), passed("a ghp_zzzz"), passed("a ghp_ab\n"); right != 2 || wrong != 2 || event != 9 {
		t.Errorf("passed %d bytes of a right guess, %d of a wrong one, and %d of a whole line", right, wrong, event)
	}
}
