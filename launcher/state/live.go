package state

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// live holds a FIFO for each running launcher, by which it hears of changes
// without polling. A FIFO that nobody reads is left from a crash.
func (d Dirs) live() string { return filepath.Join(d.State, "live") }

// waitingMark ends the FIFO's name while its launcher runs no server.
const waitingMark = ".waiting"

// blindInterval is how often records are read where no change can be announced, as on a full disk.
const blindInterval = 500 * time.Millisecond

// A Presence is one launcher among those that are live.
type Presence struct {
	// Changes receives whenever a record may have changed.
	Changes <-chan struct{}

	dirs Dirs
	path string // without waitingMark; "" if there is no FIFO
	fifo *os.File
}

// Appear counts the caller as waiting for a server. It is called before the records
// are read, so that no change falls in between.
func (d Dirs) Appear(server string) *Presence {
	heard := make(chan struct{})
	p := &Presence{Changes: heard, dirs: d}
	if err := p.open(server); err != nil {
		go tick(heard)
	} else {
		go forward(p.fifo, heard)
	}
	return p
}

func (p *Presence) open(server string) error {
	// Under the lock, nobody takes the new FIFO for a dead one before it is open.
	unlock, err := Lock(p.dirs.live())
	if err != nil {
		return err
	}
	defer unlock()
	p.dirs.eachListener(func(string, int) {}) // only to clear away the dead ones
	path := filepath.Join(p.dirs.live(), server+"@"+rand.Text())
	if err := unix.Mkfifo(path+waitingMark, 0o600); err != nil {
		return err
	}
	// It is opened for writing too, or each announcer's close would read as its end.
	p.fifo, err = os.OpenFile(path+waitingMark, os.O_RDWR, 0)
	if err == nil {
		p.path = path
	}
	return err
}

// SetRunning says whether the launcher has a server.
func (p *Presence) SetRunning(running bool) {
	if p.path == "" {
		return
	}
	unlock, err := Lock(p.dirs.live()) // or an announcer could miss it under both names
	if err != nil {
		return
	}
	defer unlock()
	if running {
		_ = os.Rename(p.path+waitingMark, p.path)
	} else {
		_ = os.Rename(p.path, p.path+waitingMark)
	}
}

// Leave ends the presence.
func (p *Presence) Leave() {
	if p.path == "" {
		return
	}
	_ = os.Remove(p.path) // or the next to look will
	_ = os.Remove(p.path + waitingMark)
	_ = p.fifo.Close()
}

func tick(heard chan<- struct{}) {
	for range time.Tick(blindInterval) {
		heard <- struct{}{}
	}
}

// forward sends once for each batch of announcements, until the FIFO is closed.
func forward(fifo *os.File, heard chan<- struct{}) {
	defer close(heard)
	batch := make([]byte, 64)
	for {
		if _, err := fifo.Read(batch); err != nil {
			return
		}
		heard <- struct{}{}
	}
}

// Announce tells every running launcher to read its records again.
func (d Dirs) Announce() {
	unlock, err := Lock(d.live())
	if err != nil {
		return // nobody could be listening
	}
	defer unlock()
	d.eachListener(func(_ string, fd int) {
		_, _ = unix.Write(fd, []byte{0}) // a full FIFO has been told
	})
}

// Sessions counts a server's launchers: those that run it, and those that wait for its first use.
func (d Dirs) Sessions(server string) (running, waiting int) {
	unlock, err := Lock(d.live())
	if err != nil {
		return 0, 0 // nobody could be listening
	}
	defer unlock()
	d.eachListener(func(name string, _ int) {
		switch {
		case !strings.HasPrefix(name, server+"@"):
			return
		case strings.HasSuffix(name, waitingMark):
			waiting++
		default:
			running++
		}
	})
	return running, waiting
}

// IsRunning reports whether any launcher runs the server.
func (d Dirs) IsRunning(server string) bool {
	running, _ := d.Sessions(server)
	return running > 0
}

// eachListener opens each FIFO that has a reader, and removes the others. The caller holds the lock.
func (d Dirs) eachListener(do func(name string, fd int)) {
	entries, _ := os.ReadDir(d.live()) // the lock made it
	for _, entry := range entries {
		path := filepath.Join(d.live(), entry.Name())
		fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
		if errors.Is(err, unix.ENXIO) { // it has no reader
			_ = os.Remove(path)
		}
		if err != nil {
			continue
		}
		do(entry.Name(), fd)
		_ = unix.Close(fd)
	}
}
