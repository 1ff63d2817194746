package state

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// lockInterval is how often LockWithin tries again. A blocking flock could not be given up.
const lockInterval = 20 * time.Millisecond

// ErrLocked is a folder that someone else holds.
var ErrLocked = errors.New("is held by another corral")

// Lock waits until no other process holds the folder, which it creates if need be.
func Lock(dir string) (unlock func(), err error) { return flock(dir, unix.LOCK_EX) }

// TryLock is Lock that returns ErrLocked instead of waiting.
func TryLock(dir string) (unlock func(), err error) {
	unlock, err = flock(dir, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, ErrLocked
	}
	return unlock, err
}

// LockWithin is Lock that returns ErrLocked when the context ends.
func LockWithin(ctx context.Context, dir string) (unlock func(), err error) {
	for {
		unlock, err := TryLock(dir)
		if !errors.Is(err, ErrLocked) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(lockInterval):
		}
	}
}

func flock(dir string, how int) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = f.Close() }
	if err := unix.Flock(int(f.Fd()), how); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
