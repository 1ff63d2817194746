package guard

import (
	"context"
	"time"

	"corral/launcher/ask/desktop"
	"corral/launcher/audit"
)

// This file is how a connection that waits reaches the user. Its methods take the relay's lock, and return when ctx ends.

// MayAsk reports whether the user could be asked for something now.
func (g *Guard) MayAsk(ctx context.Context, want audit.Allowance) bool {
	const probeTime = time.Second // a lookup waits for this
	var duringCall, showsForms bool
	looked := g.within(ctx, func(done func()) {
		if r := g.asking.callFor(want); r != nil {
			duringCall = true
			showsForms = g.session.ShowsForms(r.asked)
		}
		done()
	})
	if !looked || !duringCall {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	return showsForms || desktop.Available(ctx)
}

// Ask returns when the user has decided about something, or is not going to now.
func (g *Guard) Ask(ctx context.Context, want audit.Allowance) {
	g.within(ctx, func(done func()) {
		if r := g.asking.callFor(want); r != nil {
			g.asking.raise(r, want, done)
		} else {
			done()
		}
	})
}

// within runs work under the lock, and reports whether that called done before ctx ended.
func (g *Guard) within(ctx context.Context, work func(done func())) bool {
	finished := make(chan struct{})
	go g.Relay.Do(func() { work(func() { close(finished) }) }) // a client that does not read holds Do up
	select {
	case <-finished:
		return true
	case <-ctx.Done():
		return false
	}
}
