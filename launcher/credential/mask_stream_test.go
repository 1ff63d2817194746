package credential

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"corral/profiles"
)

const (
	value   = "ghp_abababab/cd"
	escaped = "ghp_abababab%2fcd"
	inJSON  = `ghp_abababab\u002Fcd`
)

func text() *rapid.Generator[string] {
	parts := rapid.SliceOf(rapid.SampledFrom([]string{value, escaped, inJSON, value[:9], "g", "ab", " ", "\n", strings.Repeat("x", 200)}))
	return rapid.Map(parts, func(parts []string) string { return strings.Join(parts, "") })
}

// However a stream is cut, into reads or into frames, it comes out as the whole would.
func TestEchoesInPieces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret, rest := New("T", profiles.Secret{}, value), text().Draw(t, "text")
		want := strings.NewReplacer(value, secret.StandIn, escaped, secret.StandIn, inJSON, secret.StandIn).Replace(rest)
		s := newScrubber(secret.echoes)
		var read, sent, framed []byte
		for last := false; !last; {
			n := rapid.IntRange(0, len(rest)).Draw(t, "piece")
			piece := []byte(rest[:n])
			rest, last = rest[n:], n == len(rest)
			read = append(read, s.next(piece, last)...)
			var bits byte
			if last {
				bits = final
			}
			sent = slices.Concat(sent, frame(final|control|1, nil), frame(bits, piece))
		}
		out := newScrubber(secret.echoes).frames(bytes.NewReader(sent))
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

func TestResponsesKeepTheirLengthIfTheyCan(t *testing.T) {
	for value, want := range map[string]bool{"ghp_abab>>>?abab": false, "ghp_ab~~~ab.ab-ab": true} {
		if got := newScrubber(New("T", profiles.Secret{}, value).echoes).keepsLength(); got != want {
			t.Errorf("%s: got %t", value, got)
		}
	}
}

func TestHeaderNamedByAnEchoIsDropped(t *testing.T) {
	header := http.Header{}
	header.Set("x-"+escaped, "a")
	header.Set("x-an-ordinary-long-name", value)
	secret := New("T", profiles.Secret{}, value)
	newScrubber(secret.echoes).header(header)
	if len(header) != 1 || header.Get("x-an-ordinary-long-name") != secret.StandIn {
		t.Errorf("got %v", header)
	}
}
