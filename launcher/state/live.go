package state

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// live holds a FIFO for each running launcher, by which it hears of changes
// without polling. A FIFO that nobody reads is left from a crash.
func (d Dirs) live() string { return filepath.Join(d.State, "live") }

// Listen returns a channel that receives after each Announce, until stop is called.
func (d Dirs) Listen(server string) (changes <-chan struct{}, stop func(), err error) {
	// Under the lock, nobody takes the new FIFO for a dead one before it is open.
	unlock, err := Lock(d.live())
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	d.eachListener(func(string, int) {}) // only to clear away the dead ones
	path := filepath.Join(d.live(), server+"@"+rand.Text())
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, nil, err
	}
	// It is opened for writing too, or each announcer's close would read as its end.
	fifo, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	heard := make(chan struct{})
	go forward(fifo, heard)
	stop = func() {
		_ = os.Remove(path) // or the next to look will
		_ = fifo.Close()
	}
	return heard, stop, nil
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

// Running counts the launchers of each server.
func (d Dirs) Running() map[string]int {
	counts := map[string]int{}
	unlock, err := Lock(d.live())
	if err != nil {
		return counts // nobody could be listening
	}
	defer unlock()
	d.eachListener(func(server string, _ int) { counts[server]++ })
	return counts
}

// eachListener opens each FIFO that has a reader, and removes the others. The caller holds the lock.
func (d Dirs) eachListener(do func(server string, fd int)) {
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
		server, _, _ := strings.Cut(entry.Name(), "@")
		do(server, fd)
		_ = unix.Close(fd)
	}
}
