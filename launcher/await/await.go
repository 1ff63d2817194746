// Package await bounds a wait. A server or a client that has stopped reading must not hold corral.
package await

import "time"

// Go runs f in a goroutine, and returns a channel that closes when it is done.
func Go(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

// Within reports whether done closes in time.
func Within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
