package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/opencontainers/runc/libcontainer"
	"golang.org/x/sys/unix"

	"corral/sandbox/hint"
)

// What a run folder holds.
const (
	containerID = "state"   // libcontainer's
	rootName    = "/root"   // the mount point of the root
	cgroupName  = "/cgroup" // a link to the command's
	pointsName  = "/points" // what the launch needs in the private home
)

// The room that a run folder needs, with some to spare.
const (
	neededBytes  = 64 << 10
	neededInodes = 32
)

// A runDir holds what one launch needs on the host. It is locked for as long as
// the launcher lives, so an unlocked one is left from a crash. The lock of its
// parent is held to make or remove one, and to make or remove points.
type runDir struct {
	path  string
	lock  *os.File
	spare bool // other launches do not look here, so this one may rely on no point
}

// openRunDir makes a run folder in scratch or, if that disk takes none, in a spare folder.
func openRunDir(scratch string) (runDir, error) {
	dir, err := newRunDir(scratch)
	if err == nil {
		return dir, nil
	}
	dir, spareErr := newSpareRunDir()
	if spareErr != nil {
		return dir, hint.Errorf("cannot make a run folder: %w", errors.Join(err, spareErr)).
			Hint("make room on the disk that holds %q", scratch)
	}
	return dir, nil
}

// newRunDir makes a run folder in parent, and sweeps those of dead launchers.
func newRunDir(parent string) (runDir, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return runDir{}, err
	}
	parent, _, err := Trace(parent)
	if err != nil {
		return runDir{}, err
	}
	all, err := lockDir(parent, 0)
	if err != nil {
		return runDir{}, err
	}
	defer all.unlock()
	sweep(parent)
	path, err := os.MkdirTemp(parent, "")
	if err != nil {
		return runDir{}, err
	}
	if err := errors.Join(checkRoom(path), os.WriteFile(path+pointsName, nil, 0o600)); err != nil {
		_ = os.RemoveAll(path) // or the next sweep does
		return runDir{}, err
	}
	return lockDir(path, 0)
}

// checkRoom fails if libcontainer would, halfway through a launch. Only a write tells of a quota.
func checkRoom(dir string) error {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) == nil && disk.Files > 0 && disk.Ffree < neededInodes {
		return fmt.Errorf("%s: %w", dir, unix.ENOSPC)
	}
	probe := filepath.Join(dir, "room")
	if err := os.WriteFile(probe, make([]byte, neededBytes), 0o600); err != nil {
		return err
	}
	return os.Remove(probe)
}

func lockDir(path string, flags int) (runDir, error) {
	f, err := os.Open(path)
	if err != nil {
		return runDir{}, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|flags); err != nil {
		_ = f.Close()
		return runDir{}, err
	}
	return runDir{path: path, lock: f}, nil
}

// unlock does not leave it to the close, as a child between fork and exec shares the lock.
func (d runDir) unlock() {
	_ = unix.Flock(int(d.lock.Fd()), unix.LOCK_UN)
	_ = d.lock.Close()
}

// claim lists the launch's points and makes them. It reports whether the private home can be used as it is.
func (d runDir) claim(p points) bool {
	switch {
	case !isFolder(string(p.Home)):
		return false
	case len(p.List) == 0:
		return true
	case d.spare:
		return false
	}
	parent := filepath.Dir(d.path)
	all, err := lockDir(parent, 0)
	if err != nil {
		return false
	}
	defer all.unlock()
	if live, known := livePoints(parent); known {
		leftovers(p.Home).remove(live)
	}
	list, err := json.Marshal(p)
	if err != nil {
		return false
	}
	// The list comes first, so that a crash leaves no point that nobody knows of.
	if err := os.WriteFile(d.path+pointsName, list, 0o600); err != nil {
		return false
	}
	return p.make()
}

// remove removes the run folder and its points.
func (d runDir) remove() {
	parent := filepath.Dir(d.path)
	all, err := lockDir(parent, 0)
	d.unlock()
	if err != nil {
		return // the next sweep tries again
	}
	defer all.unlock()
	sweep(parent)
}

// sweep removes the run folders in parent that no launcher holds, with their
// points. What it misses is swept next time. The caller holds the parent's lock.
func sweep(parent string) {
	names, _ := namesIn(parent)
	for _, name := range names {
		path := filepath.Join(parent, name)
		if isLive(path) {
			continue
		}
		if container, err := libcontainer.Load(path, containerID); err == nil {
			_ = container.Destroy() // its cgroup
		}
		if cgroup, err := os.Readlink(path + cgroupName); err == nil {
			_ = unix.Rmdir(cgroup)
		}
		if dead, _ := readPoints(path); len(dead.List) > 0 {
			live, known := livePoints(parent)
			if !known {
				continue
			}
			dead.remove(live)
		}
		_ = os.RemoveAll(path)
	}
}

func isLive(path string) bool {
	dir, err := lockDir(path, unix.LOCK_NB)
	if err == nil {
		dir.unlock()
	}
	return err != nil
}

// livePoints returns the points of the launches that run from parent. They are
// not known while one has no list, as under an older corral.
func livePoints(parent string) (live []points, known bool) {
	names, err := namesIn(parent)
	if err != nil {
		return nil, false
	}
	for _, name := range names {
		path := filepath.Join(parent, name)
		if !isLive(path) {
			continue
		}
		p, err := readPoints(path)
		if err != nil {
			return nil, false
		}
		live = append(live, p)
	}
	return live, true
}

// readPoints returns a run folder's list. One that is empty or cut short has made no point.
func readPoints(dir string) (points, error) {
	list, err := os.ReadFile(dir + pointsName)
	if err != nil {
		return points{}, err
	}
	var p points
	_ = json.Unmarshal(list, &p) // which changes nothing unless the text is whole
	return p, nil
}
