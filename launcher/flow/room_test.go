package flow

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"
)

func TestTheMemoryIsAtMost32MB(t *testing.T) {
	if memorySize > 32e6 {
		t.Errorf("it is %d bytes", memorySize)
	}
}

func TestNoServerIsTakenBelowAnEqualShare(t *testing.T) {
	m := new(memory)
	rapid.Check(t, func(t *rapid.T) {
		clear(m.heads[:])
		servers := rapid.IntRange(1, 8).Draw(t, "servers")
		for _, n := range rapid.SliceOfN(rapid.IntRange(1, servers), 200, 400).Draw(t, "turns") {
			server := ownerOf(fmt.Sprint(n))
			next, found := m.nextPage(server)
			if !found {
				t.Fatal("there was no page")
			}
			loser := m.pagesWhere(func(h *head) bool { return h.owner == next.owner })
			if next.opened != 0 && slices.MinFunc(loser, byAge).opened != next.opened {
				t.Fatal("a page went before an older one")
			}
			if next.opened != 0 && next.owner != server && len(loser) <= pageCount/max(servers, 2) {
				t.Fatalf("one of %d servers lost a page of its %d", servers, len(loser))
			}
			m.open(next, server, true)
		}
	})
}

func TestAFloodCostsOnlyItsOwnServer(t *testing.T) {
	c := newClient(t)
	c.returns("notes", memo)
	first := prose(0, 100)
	c.returns("flood", first)
	var last string
	for seed := range uint64(50) {
		last = prose(seed+1, 100<<10)
		c.returns("flood", last)
	}
	if c.sends(memo) == nil || c.sends(last[:100]) == nil {
		t.Error("another's text, or the newest, was pushed out")
	}
	if c.sends(first) != nil || len(c.losses) != 1 || !errors.Is(c.losses[0], errOldest) {
		t.Errorf("the oldest text is still there, or its loss was told as %v", c.losses)
	}
}

func TestALongResultKeepsItsStart(t *testing.T) {
	c := newClient(t)
	text := prose(1, 16e6)
	c.returns("files", text)
	for _, at := range []int{0, 5e6, 10e6} {
		if c.sends(text[at:at+45]) == nil {
			t.Errorf("the text at %d is not known", at)
		}
	}
	if len(c.losses) != 1 || !errors.Is(c.losses[0], errNoRoom) {
		t.Errorf("the loss of its end was told as %v", c.losses)
	}
}

func TestAKilledWriterIsReported(t *testing.T) {
	c := newClient(t)
	c.store("files").memory.writing = true
	c.sends(memo)
	if len(c.losses) != 1 || !errors.Is(c.losses[0], errStopped) {
		t.Errorf("got %v", c.losses)
	}
}

func BenchmarkKeep1MB(b *testing.B) {
	c := newClient(b)
	text := quote(prose(1, 1e6))
	for b.Loop() {
		c.store("files").Keep([]jsontext.Value{text, text}, true)
		c.sends("")
	}
}
