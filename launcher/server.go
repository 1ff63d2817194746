// Package launcher is one session, from start to exit: a client on stdio, the
// guard, and a server that it knows only as a Server.
//
// A session outlives its server. Until the server is needed, the session answers
// for it (standby.go) with what earlier sessions have learnt (learn.go). It starts
// and stops it (lifecycle.go), and brings each new run to where the client
// believes it to be (replay.go, history.go).
//
// It knows nothing of how a server is confined, or of how it came to be approved.
package launcher

import (
	"golang.org/x/sys/unix"

	"corral/launcher/audit"
	"corral/launcher/credential"
	"corral/launcher/denials"
	"corral/launcher/jsonrpc"
	"corral/launcher/local"
	"corral/launcher/plan"
	"corral/launcher/recall"
	"corral/launcher/term"
)

// A Launch is a server that is approved, and could be started.
type Launch struct {
	Plan     *plan.Plan
	Book     *recall.Book // what it says when it is started so
	approval string       // the stamp of its file, from before that was read
	// Start may take long. The server calls outdated when its view of the host has become so, and asks user for hosts.
	Start func(outdated func(), user local.User) (Server, error)
}

// waits reports whether the server is left unstarted until it is needed.
func (l Launch) waits() bool { return !l.Plan.Profile.StartsAtLaunch() && l.Book.LetsWait() }

// A Server is one run of what the client wants to talk to.
type Server interface {
	jsonrpc.Outlet

	// These four are the guard's Witness, but for Stale.
	Watch(tool string) (end func(*denials.Call) (notes []string, wants []audit.Allowance))
	Tool() string
	CheckRoot(path string)
	Masker() *credential.Masker

	// Receive passes on its messages and diagnostics. Silent closes after its last message, and done after all.
	Receive(message jsonrpc.LineFunc, diagnostics *term.Diagnostics) (silent, done <-chan struct{})
	// Quote returns something that it printed as that is shown on stderr.
	Quote(line []byte) string
	// Reveals reports whether a line holds a credential of its.
	Reveals(line []byte) bool
	// Listens reports whether it waits for connections on a port.
	Listens() bool

	// Follow applies a later approval. It halts the server if that takes away what only a stop can.
	Follow(*plan.Plan)
	// Outdated says why it must take no further call before a restart, or returns "".
	Outdated() string
	// Halted returns why corral ended it, or nil.
	Halted() error

	Exited() <-chan struct{}
	Stop(unix.Signal)
	// Finish follows its exit. It returns its status, and what corral kept from it.
	Finish(reason string) (status int, blocked string)
}
