package sandbox

import (
	"os"
	"path/filepath"

	"github.com/opencontainers/runc/libcontainer"
	"golang.org/x/sys/unix"
)

// A run folder holds libcontainer's state, and the mount point of the root.
const (
	containerID = "state"
	rootName    = "/root"
	cgroupName  = "/cgroup" // a link to the command's
)

// A runDir holds one launch's root and libcontainer's state. It is locked for
// as long as the launcher lives, so an unlocked one is left from a crash.
type runDir struct {
	path string
	lock *os.File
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
	// The parent's lock keeps a sweep away between our mkdir and our lock.
	all, err := lockDir(parent, 0)
	if err != nil {
		return runDir{}, err
	}
	defer all.lock.Close()
	names, _ := all.lock.Readdirnames(0) // what is missed now is swept next time
	for _, name := range names {
		if dead, err := lockDir(filepath.Join(parent, name), unix.LOCK_NB); err == nil {
			if container, err := libcontainer.Load(dead.path, containerID); err == nil {
				_ = container.Destroy() // its cgroup
			}
			dead.remove()
		}
	}
	path, err := os.MkdirTemp(parent, "")
	if err != nil {
		return runDir{}, err
	}
	return lockDir(path, 0)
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
	return runDir{path, f}, nil
}

func (d runDir) remove() {
	if cgroup, err := os.Readlink(d.path + cgroupName); err == nil {
		_ = unix.Rmdir(cgroup)
	}
	_ = os.RemoveAll(d.path)
	_ = d.lock.Close()
}
