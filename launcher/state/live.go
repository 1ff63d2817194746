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
	unlock, err := Lock(d.live())
	if err != nil {
		return nil, nil, err
	}
	defer unlock()
	d.eachListener(func(string, int) {})
	path := filepath.Join(d.live(), server+"@"+rand.Text())
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, nil, err
	}
	fifo, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, nil, err
	}
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		for buffer := make([]byte, 64); ; heard <- struct{}{} {
			if _, err := fifo.Read(buffer); err != nil {
				return
			}
		}
	}()
	return heard, func() { _, _ = os.Remove(path), fifo.Close() }, nil
}

// Announce tells every running launcher to read its records again.
func (d Dirs) Announce() {
	if unlock, err := Lock(d.live()); err == nil { // or nobody could be listening
		defer unlock()
		d.eachListener(func(_ string, fd int) { _, _ = unix.Write(fd, []byte{0}) }) // a full FIFO has been told
	}
}

// Running counts the launchers of each server.
func (d Dirs) Running() map[string]int {
	counts := map[string]int{}
	if unlock, err := Lock(d.live()); err == nil { // or nobody could be listening
		defer unlock()
		d.eachListener(func(server string, _ int) { counts[server]++ })
	}
	return counts
}

func (d Dirs) eachListener(do func(server string, fd int)) {
	entries, _ := os.ReadDir(d.live()) // the lock made it
	for _, entry := range entries {
		path := filepath.Join(d.live(), entry.Name())
		switch fd, err := unix.Open(path, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); {
		case errors.Is(err, unix.ENXIO):
			_ = os.Remove(path)
		case err == nil:
			server, _, _ := strings.Cut(entry.Name(), "@")
			do(server, fd)
			_ = unix.Close(fd)
		}
	}
}
