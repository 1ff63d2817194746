package shield

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	watched = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB |
		unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW
	// blindInterval is how often everything is looked at if the kernel has no watch to spare.
	blindInterval = 500 * time.Millisecond
	// restTime lets events gather, so that a busy folder does not keep the launcher busy.
	restTime = 5 * time.Millisecond
)

// An event is a change of one entry of a watched folder.
type event struct {
	path             string
	folder           bool
	renamedOrRemoved bool
	fromOutside      bool // it was moved here from a folder that is not watched
}

// A notifier hears of changes through inotify. Unlike the libraries for that, it can be
// read up to this very moment, which a check before a call needs.
type notifier struct {
	file    *os.File // nil if there is nothing to watch, or no instance was to be had
	fd      int
	folders map[int32]string
	blind   atomic.Bool // some change may go unheard
	done    chan struct{}
}

func newNotifier(needed bool) *notifier {
	n := &notifier{folders: map[int32]string{}, done: make(chan struct{})}
	if !needed {
		return n
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		n.blind.Store(true)
		return n
	}
	n.file, n.fd = os.NewFile(uintptr(fd), "inotify"), fd
	return n
}

func (n *notifier) watch(dir string) {
	if n.file == nil {
		return
	}
	switch id, err := unix.InotifyAddWatch(n.fd, dir, watched); {
	case err == nil:
		n.folders[int32(id)] = dir
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.ENOMEM):
		n.blind.Store(true)
	}
}

// read returns the events so far, and whether any were missed.
func (n *notifier) read() (events []event, missed bool) {
	missed = n.blind.Load()
	if n.file == nil {
		return nil, missed
	}
	const mostReads = 256 // more than a full queue, so only a flood that goes on is cut short
	var buffer [16 << 10]byte
	left := map[uint32]bool{} // the cookies of moves that began in a watched folder
	for range mostReads {
		size, err := unix.Read(n.fd, buffer[:])
		if err != nil {
			return events, missed
		}
		for rest := buffer[:size]; len(rest) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			cookie, end := binary.NativeEndian.Uint32(rest[8:]), unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(rest[12:])
			name := strings.TrimRight(string(rest[unix.SizeofInotifyEvent:end]), "\x00")
			rest = rest[end:]

			switch {
			case mask&unix.IN_Q_OVERFLOW != 0:
				missed = true
			case mask&unix.IN_IGNORED != 0:
				delete(n.folders, id)
			case mask&unix.IN_MOVED_FROM != 0:
				left[cookie] = true
			}
			if dir, known := n.folders[id]; known && name != "" {
				events = append(events, event{
					path:             filepath.Join(dir, name),
					folder:           mask&unix.IN_ISDIR != 0,
					renamedOrRemoved: mask&(unix.IN_MOVE|unix.IN_DELETE) != 0,
					fromOutside:      mask&unix.IN_MOVED_TO != 0 && !left[cookie],
				})
			}
		}
	}
	return events, true
}

// wait calls look whenever there may be something to read, until close.
func (n *notifier) wait(look func()) {
	for {
		pause := blindInterval
		if !n.blind.Load() {
			if !n.awaitEvent() {
				return
			}
			pause = restTime
		}
		look()
		select {
		case <-n.done:
			return
		case <-time.After(pause):
		}
	}
}

// awaitEvent reports false once the notifier is closed.
func (n *notifier) awaitEvent() bool {
	if n.file == nil {
		return false
	}
	conn, err := n.file.SyscallConn()
	if err != nil {
		return false
	}
	return conn.Read(func(fd uintptr) bool {
		waiting, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ) // it cannot fail on inotify
		return waiting > 0
	}) == nil
}

func (n *notifier) close() {
	close(n.done)
	if n.file != nil {
		_ = n.file.Close()
	}
}
