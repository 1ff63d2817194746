package state

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestEveryListenerHearsAndIsCountedUntilItStops(t *testing.T) {
	d := scratch(t)
	var stops []func()
	var channels []<-chan struct{}
	for _, server := range []string{"mail", "mail", "git"} {
		changes, stop, err := d.Listen(server)
		must(t, err)
		channels = append(channels, changes)
		stops = append(stops, stop)
	}
	if got := d.Running(); !maps.Equal(got, map[string]int{"mail": 2, "git": 1}) {
		t.Errorf("running: %v", got)
	}
	d.Announce()
	for i, changes := range channels {
		if _, heard := <-changes; !heard {
			t.Errorf("listener %d has ended", i)
		}
		stops[i]()
		if _, heard := <-changes; heard {
			t.Errorf("listener %d heard one announcement twice", i)
		}
	}
	if got := d.Running(); len(got) > 0 {
		t.Errorf("still running: %v", got)
	}
}

func TestTheFIFOOfACrashedLauncherIsClearedAway(t *testing.T) {
	d := scratch(t)
	must(t, os.MkdirAll(d.live(), 0o700))
	must(t, unix.Mkfifo(filepath.Join(d.live(), "mail@dead"), 0o600))
	running := d.Running()
	if left, _ := os.ReadDir(d.live()); len(running) > 0 || len(left) > 0 {
		t.Errorf("running: %v; left: %v", running, left)
	}
}

func TestAZoneIsStoredBeforeItIsAnnounced(t *testing.T) {
	d := scratch(t)
	if zone, err := d.Zone(); zone != "" || err != nil {
		t.Errorf("at first: %q, %v", zone, err)
	}
	changes, stop, err := d.Listen("mail")
	must(t, err)
	defer stop()
	for _, want := range []string{"work", ""} {
		done := make(chan error)
		go func() { done <- d.SetZone(want) }()
		<-changes
		if zone, err := d.Zone(); zone != want || err != nil {
			t.Errorf("got %q, %v, want %q", zone, err, want)
		}
		must(t, <-done)
	}
}

func TestADamagedZoneDoesNotTurnAllZonesOn(t *testing.T) {
	d := scratch(t)
	must(t, WriteFile(d.zone(), []byte("{")))
	if _, err := d.Zone(); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
}
