package launcher

import (
	"time"

	"corral/launcher/state"
)

// blindInterval is how often the approval is read where no change can be announced, as on a full disk.
const blindInterval = 500 * time.Millisecond

// listen returns a channel that receives whenever a record may have changed.
// It is called before the records are read, so that no change falls in between.
func listen(dirs state.Dirs, name string) (changes <-chan struct{}, stop func()) {
	changes, stop, err := dirs.Listen(name)
	if err == nil {
		return changes, stop
	}
	ticks := make(chan struct{})
	go func() {
		for range time.Tick(blindInterval) {
			ticks <- struct{}{}
		}
	}()
	return ticks, func() {}
}
