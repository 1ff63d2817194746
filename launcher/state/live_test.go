package state

import (
	"errors"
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
		p := d.Appear(server)
		p.SetRunning(len(stops) > 0)
		channels = append(channels, p.Changes)
		stops = append(stops, p.Leave)
	}
	if running, waiting := d.Sessions("mail"); running != 1 || waiting != 1 || d.IsRunning("gi") {
		t.Errorf("%d running, %d waiting", running, waiting)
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
	if running, waiting := d.Sessions("mail"); running+waiting > 0 {
		t.Errorf("still %d running, %d waiting", running, waiting)
	}
}

func TestTheFIFOOfACrashedLauncherIsClearedAway(t *testing.T) {
	d := scratch(t)
	must(t, os.MkdirAll(d.live(), 0o700))
	must(t, unix.Mkfifo(filepath.Join(d.live(), "mail@dead"), 0o600))
	running := d.IsRunning("mail")
	if left, _ := os.ReadDir(d.live()); running || len(left) > 0 {
		t.Errorf("running: %v; left: %v", running, left)
	}
}

func TestAZoneIsStoredBeforeItIsAnnounced(t *testing.T) {
	d := scratch(t)
	if zone, err := d.Zone(); zone != "" || err != nil {
		t.Errorf("at first: %q, %v", zone, err)
	}
	p := d.Appear("mail")
	defer p.Leave()
	for _, want := range []string{"work", ""} {
		done := make(chan error)
		go func() { done <- d.SetZone(want) }()
		<-p.Changes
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
