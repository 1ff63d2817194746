package shield

import (
	"testing"
	"time"
)

func TestWhoMadeAFile(t *testing.T) {
	began := time.Unix(1000, 0)
	wrote := began.Add(time.Minute)
	before, between, after := began.Add(-time.Hour), began.Add(time.Second), wrote.Add(time.Second)
	for name, c := range map[string]struct {
		part      part
		how       arrival
		lastWrite time.Time
		server    bool
	}{
		"born before a write":          {part{born: between}, unknown, wrote, true},
		"born after the last write":    {part{born: after}, unknown, wrote, false},
		"the server never wrote":       {part{born: between}, unknown, time.Time{}, false},
		"an old file under a new name": {part{born: before}, unknown, time.Time{}, true},
		"an old file from outside":     {part{born: before}, fromOutside, wrote, false},
		"a new file from outside":      {part{born: between}, fromOutside, wrote, true},
		"a link":                       {part{born: after, opaque: true}, unknown, wrote, true},
		"a new link from outside":      {part{born: after, opaque: true}, fromOutside, wrote, true},
		"a link in place of a cover":   {part{born: after, opaque: true}, byTheHost, wrote, false},
	} {
		if got := (run{began, c.lastWrite}).mayHaveMade(c.part, c.how); got != c.server {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
