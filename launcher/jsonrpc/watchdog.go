package jsonrpc

import "time"

const (
	// unreadTime is how long an idle server may leave a request unread.
	unreadTime = time.Minute
	// startTime is how long a server may take before its first read: it may load a model, or build itself.
	startTime = 5 * time.Minute
	// cancelledTime is how long a server may go on with a cancelled call, for all we know.
	cancelledTime = 10 * time.Minute
)

// watch finds a server that does not read although it has nothing to work on.
// Before is how much it had read at the last look, or -1. It runs only while requests wait.
func (r *Relay) watch(before int64) {
	r.watchdog = r.Later(unreadTime/2, func() {
		r.watchdog = nil
		if r.server == nil {
			return
		}
		consumed := r.server.Consumed()
		unread, atWork := r.countOpen(consumed)
		starting := consumed == 0 && time.Since(r.attached) < startTime
		switch {
		case unread == 0:
			return
		case starting, atWork > 0, time.Since(r.gaveUp) < cancelledTime:
			r.watch(-1)
		case consumed != before:
			r.watch(consumed)
		default:
			r.hooks.Stuck()
		}
	})
}

// countOpen counts the requests that a server has yet to read whole, and those that it has read and not answered.
func (r *Relay) countOpen(consumed int64) (unread, atWork int) {
	for _, x := range r.open[Client] {
		if !x.forwarded || x.sent.Method == Subscribe {
			continue
		}
		if consumed < x.offset+int64(len(x.sent.line)) {
			unread++
		} else {
			atWork++
		}
	}
	return unread, atWork
}
