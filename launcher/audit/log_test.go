package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func read(t *testing.T, r *Reader) []Event {
	t.Helper()
	events, err := r.Next()
	if err != nil || r.Torn > 0 {
		t.Fatal(err, r.Torn)
	}
	return events
}

// openSmall opens a log whose files are soon full.
func openSmall(t *testing.T, dir string) *Log {
	log := Open(dir, "s", func(err error) { t.Error(err) })
	log.activity.maxSize = 128 << 10
	log.evidence.maxSize = 128 << 10
	return log
}

func TestWritersThatRotateAtOnceLoseNothing(t *testing.T) {
	const writers, each = 8, 200 // about three files
	dir := t.TempDir()
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			log := openSmall(t, dir)
			defer log.Close()
			for i := range each {
				log.Add(Event{Event: Start, Action: fmt.Sprint(w, "-", i), Target: strings.Repeat("x", 100)})
			}
		})
	}
	done := make(chan struct{})
	go func() { group.Wait(); close(done) }()
	follower, seen := NewReader(dir, "s"), map[string]int{}
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		for _, e := range read(t, follower) {
			seen[e.Action]++
			if seen[e.Action] > 1 {
				t.Fatalf("%s came twice", e.Action)
			}
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "s/activity.2.jsonl")); err != nil || len(seen) != writers*each {
		t.Errorf("%d events of %d; %v", len(seen), writers*each, err)
	}
}

func TestFloodsOverManyRunsKeepTheFirstDenialAndEveryCount(t *testing.T) {
	const runs, each = 10, 3 * maxDistinct
	dir := t.TempDir()
	for run := range runs {
		log := openSmall(t, dir)
		for i := range each {
			log.Add(Event{Event: Denied, Kind: File, Target: fmt.Sprint(run, "-", i)})
		}
		if len(log.tally.seen) > maxDistinct+1 {
			t.Fatalf("%d are kept in memory", len(log.tally.seen))
		}
		log.Close()
	}
	if _, err := os.Stat(filepath.Join(dir, "s/activity.1.jsonl")); err != nil {
		t.Fatalf("the evidence never ran out of room: %v", err)
	}
	events := Merge(read(t, NewReader(dir, "s")))
	total := 0
	for _, e := range events {
		total += e.Count
	}
	files, _ := os.ReadDir(filepath.Join(dir, "s"))
	if events[0].Target != "0-0" || total != runs*each || len(files) > 2*generations {
		t.Errorf("the first is %q, of %d in %d files", events[0].Target, total, len(files))
	}
}

func TestAFloodCrowdsOutOnlyItsOwnClass(t *testing.T) {
	counts := newTally(time.Now())
	for i := range maxDistinct + 1 {
		counts.add(Event{Event: Denied, Kind: File, Target: fmt.Sprint(i)})
		counts.add(Event{Event: Flagged, Kind: Call, Reason: "one sort of flag", Target: fmt.Sprint(i)})
	}
	if e, isFirst := counts.add(Event{Event: Denied, Kind: File, Target: "one more"}); isFirst {
		t.Errorf("%+v is listed", e)
	}
	for _, e := range []Event{
		{Event: Denied, Kind: File, Action: Overflow, Target: "its last calls (128)"},
		{Event: Denied, Kind: File, Sensitive: "SSH keys", Target: "~/.ssh"},
		{Event: Denied, Kind: Network, Target: "example.com"},
		{Event: Flagged, Kind: Call, Reason: "another sort", Target: "read"},
	} {
		if got, _ := counts.add(e); got.Target != e.Target {
			t.Errorf("%+v became %+v", e, got)
		}
	}
}

func TestATornLineDoesNotSwallowTheNext(t *testing.T) {
	dir := t.TempDir()
	log := openSmall(t, dir)
	if err := os.WriteFile(log.activity.path(0), []byte(`{"event":"sta`), 0o600); err != nil {
		t.Fatal(err)
	}
	log.Add(Event{Event: Exit})
	log.Close()
	reader := NewReader(dir, "s")
	if events, err := reader.Next(); err != nil || len(events) != 1 || reader.Torn != 1 {
		t.Errorf("got %+v, %v, and %d torn", events, err, reader.Torn)
	}
}
