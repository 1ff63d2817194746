// Package launcher is one session, from start to exit: a client on stdio, the
// guard, and a server that it knows only as a Server.
//
// It knows nothing of how a server is confined, or of how it came to be approved.
package launcher

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"corral/launcher/guard"
	"corral/launcher/jsonrpc"
	"corral/launcher/plan"
	"corral/launcher/term"
)

// A Server is one run of what the client wants to talk to. A session gets one
// from a function, and so can start it at any time, and again.
type Server interface {
	jsonrpc.Outlet
	guard.Witness

	// Receive passes on its messages and diagnostics. Silent closes after its last message, and done after all.
	Receive(message jsonrpc.LineFunc, diagnostics *term.Diagnostics) (silent, done <-chan struct{})
	// Quote returns something that it printed as that is shown on stderr.
	Quote(line []byte) string
	// FollowApproval applies the approval as it is now, and returns it. If that cannot be done, it halts and returns nil.
	FollowApproval() *plan.Plan
	// Halted returns why corral ended it, or nil.
	Halted() error

	Exited() <-chan struct{}
	Stop(unix.Signal)
	// Finish follows its exit. It returns its status, and what corral kept from it.
	Finish(reason string) (status int, blocked string)
}

// stopAfter gives a server some time to end by itself. Then it gets SIGTERM; or
// at once, the signal that corral gets meanwhile.
func stopAfter(server Server, patience time.Duration, signals <-chan os.Signal) {
	select {
	case <-server.Exited():
	case signal := <-signals:
		server.Stop(signal.(unix.Signal))
	case <-time.After(patience):
		server.Stop(unix.SIGTERM)
	}
}
