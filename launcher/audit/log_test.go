package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func read(t *testing.T, r *Reader) []Event {
	t.Helper()
	events, err := r.Next()
	if err != nil || r.Torn > 0 {
		t.Fatal(err, r.Torn)
	}
	return events
}

func TestWritersThatRotateAtOnceLoseNothing(t *testing.T) {
	const writers, each = 8, 1200 // about three files
	dir := t.TempDir()
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			log := Open(dir, "s", func(err error) { t.Error(err) })
			defer log.Close()
			for i := range each {
				log.Add(Event{Event: Start, Action: fmt.Sprint(w, "-", i), Target: strings.Repeat("x", 1000)})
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
			if seen[e.Action]++; seen[e.Action] > 1 {
				t.Fatalf("%s came twice", e.Action)
			}
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "s/activity.2.jsonl")); err != nil || len(seen) != writers*each {
		t.Errorf("%d events of %d; %v", len(seen), writers*each, err)
	}
}

func TestAMillionDenialsOverManyRuns(t *testing.T) {
	const runs, each = 50, 20000
	dir, long := t.TempDir(), strings.Repeat("x", 900)
	for run := range runs {
		log := Open(dir, "s", func(err error) { t.Error(err) })
		for i := range each {
			e := Event{Event: Denied, Kind: File, Target: fmt.Sprint(run, "-", i)}
			if i < maxDistinct {
				e.Reason = long
			}
			log.Add(e)
		}
		if len(log.seen) > maxDistinct+1 {
			t.Fatalf("%d are kept in memory", len(log.seen))
		}
		log.Close()
	}
	events, total := Merge(read(t, NewReader(dir, "s"))), 0
	for _, e := range events {
		total += e.Count
	}
	files, _ := os.ReadDir(filepath.Join(dir, "s"))
	if events[0].Target != "0-0" || total != runs*each || len(files) > 2*generations {
		t.Errorf("the first is %q, of %d in %d files", events[0].Target, total, len(files))
	}
}

func TestAFloodDoesNotHideTheObserversCount(t *testing.T) {
	dir := t.TempDir()
	log := Open(dir, "s", func(err error) { t.Error(err) })
	for i := range 2 * maxDistinct {
		log.Add(Event{Event: Denied, Kind: File, Target: fmt.Sprint(i)})
	}
	log.Add(Event{Event: Denied, Kind: File, Action: "overflow", Target: "its last calls (128)"})
	log.Close()
	if events := Merge(read(t, NewReader(dir, "s"))); events[len(events)-1].Target != "its last calls (128)" {
		t.Errorf("the last event is %+v", events[len(events)-1])
	}
}
