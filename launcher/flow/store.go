// Package flow notices text that one server returned, and that a call takes to another.
//
// The launchers of one client (client.go) share a piece of memory (share.go). It holds keyed
// fingerprints (print.go) of their servers' results, in pages (pages.go), and never text. Keep adds
// a result (keep.go), and Find looks for a call's arguments (find.go).
//
// It knows nothing of profiles or of MCP, and does not decide what becomes of a flow.
package flow

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// A Store is one launcher's use of its client's fingerprints. It is safe for concurrent use.
type Store struct {
	server string
	lost   func(why error)
	folder string
	roster *os.File
	memory *memory

	mu   sync.Mutex      // among goroutines, what the lock on the roster is among launchers
	told map[string]bool // the losses that have been reported
}

// The ways in which fingerprints are lost.
var (
	errOldest  = errors.New("a server has used up its share of the fingerprints, so its oldest results are no longer recognised")
	errNoRoom  = errors.New("there is no room for all of a result's fingerprints, so its end is not recognised")
	errStopped = errors.New("a launcher was killed while it took a result's fingerprints, so part of that is not recognised")
)

// lock waits until no other launcher or goroutine uses the memory. The kernel frees it if the holder dies.
func (s *Store) lock() (held bool) {
	s.mu.Lock()
	if err := setLock(s.roster, turnByte, unix.F_WRLCK); err != nil {
		s.report(fmt.Errorf("the fingerprints could not be locked, so a message was not looked at: %w", err))
		s.mu.Unlock()
		return false
	}
	if s.memory.writing {
		s.memory.writing = false
		s.report(errStopped)
	}
	return true
}

func (s *Store) unlock() {
	_ = setLock(s.roster, turnByte, unix.F_UNLCK) // giving up a lock that is held cannot fail
	s.mu.Unlock()
}

// report tells of each kind of loss once. The caller holds mu.
func (s *Store) report(loss error) {
	if !s.told[loss.Error()] {
		s.told[loss.Error()] = true
		s.lost(loss)
	}
}
