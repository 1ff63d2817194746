package flow

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"corral/launcher/state"
)

// The memory is a System V segment that is marked for removal as soon as it is made. Linux lets others attach it
// all the same, and frees it when the last has gone, however that ends. A sandbox has an IPC namespace of its
// own, and so cannot name it.
//
// Launchers find it by the roster: an empty file named LAYOUT.CLIENT.SEGMENT, on which each of them holds a lock.

const (
	layout     = "2" // changes with the type memory, or with how a fingerprint is made
	memorySize = int(unsafe.Sizeof(memory{}))
	ownerOnly  = 0o600
)

// The bytes of a roster that are locked.
const (
	memberByte = iota // by every launcher, while it has the segment
	turnByte          // by one, while it uses it
)

// Join gives a server's launcher the fingerprints of its client. The rosters are in folder.
// Lost hears, from any goroutine, when a result is not recognised as it should be.
func Join(folder, server string, lost func(why error)) (*Store, error) {
	client, err := clientName()
	if err != nil {
		return nil, err
	}
	unlock, err := state.Lock(folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	s := &Store{server: server, lost: lost, folder: folder, told: map[string]bool{}}
	prefix := layout + "." + client + "."
	segment, found := s.attachListed(prefix)
	if !found {
		segment, err = s.create()
		if err != nil {
			return nil, fmt.Errorf("making shared memory: %w", err)
		}
	}
	s.roster, err = os.OpenFile(filepath.Join(folder, prefix+strconv.Itoa(segment)), os.O_RDWR|os.O_CREATE, ownerOnly)
	if err != nil {
		return nil, err
	}
	return s, setLock(s.roster, memberByte, unix.F_RDLCK)
}

// Leave is for a launcher that is about to exit. It waits for a result that is being kept, and lets no other begin.
func (s *Store) Leave() {
	s.mu.Lock()
	unlock, err := state.Lock(s.folder)
	if err != nil {
		return // the next to join clears the roster away
	}
	defer unlock()
	_ = s.roster.Close()
	liveRosters(s.folder)
}

// attachListed attaches the segment that a roster with that prefix names, if there is one.
func (s *Store) attachListed(prefix string) (segment int, found bool) {
	for _, name := range liveRosters(s.folder) {
		number, isOurs := strings.CutPrefix(name, prefix)
		segment, err := strconv.Atoi(number)
		if isOurs && err == nil && s.attach(segment) == nil { // its last launcher may just be dying
			return segment, true
		}
	}
	return 0, false
}

func (s *Store) create() (segment int, err error) {
	segment, err = unix.SysvShmGet(unix.IPC_PRIVATE, memorySize, unix.IPC_CREAT|ownerOnly)
	if err != nil {
		return 0, err
	}
	attachErr := s.attach(segment)
	_, removeErr := unix.SysvShmCtl(segment, unix.IPC_RMID, nil)
	if err := errors.Join(attachErr, removeErr); err != nil {
		return 0, err
	}
	_, err = rand.Read(s.memory.key[:])
	return segment, err
}

// attach maps a segment for the life of the process.
func (s *Store) attach(segment int) error {
	var status unix.SysvShmDesc
	if _, err := unix.SysvShmCtl(segment, unix.IPC_STAT, &status); err != nil {
		return err
	}
	if int(status.Perm.Cuid) != os.Geteuid() || int(status.Segsz) != memorySize {
		return errors.New("the segment is not corral's")
	}
	mapped, err := unix.SysvShmAttach(segment, 0, 0)
	if err != nil {
		return err
	}
	s.memory = (*memory)(unsafe.Pointer(&mapped[0]))
	return nil
}

// liveRosters returns the names of those that have a member, and removes the others. The caller holds the folder's lock.
func liveRosters(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // the lock made it
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if hasMember(path) {
			names = append(names, entry.Name())
		} else {
			_ = os.Remove(path)
		}
	}
	return names
}

func hasMember(path string) bool {
	roster, err := os.Open(path)
	if err != nil {
		return false
	}
	defer roster.Close()
	inTheWay := unix.Flock_t{Type: unix.F_WRLCK, Start: memberByte, Len: 1}
	return unix.FcntlFlock(roster.Fd(), unix.F_OFD_GETLK, &inTheWay) == nil && inTheWay.Type != unix.F_UNLCK
}

// setLock waits for a lock on one byte, or gives it up.
func setLock(roster *os.File, at int64, kind int16) error {
	return unix.FcntlFlock(roster.Fd(), unix.F_OFD_SETLKW, &unix.Flock_t{Type: kind, Start: at, Len: 1})
}
