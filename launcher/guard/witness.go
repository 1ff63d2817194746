package guard

import (
	"corral/launcher/audit"
	"corral/launcher/credential"
	"corral/launcher/denials"
)

// A Witness tells the guard what a running server does besides talking.
type Witness interface {
	// Stale says why no call may reach this run of the server any more, or returns "".
	Stale() string
	// Watch notes that a call has gone to the server. End is called once, with
	// the answered call or with nil, and returns the notes for its result and the grants that it lacked.
	Watch(tool string) (end func(*denials.Call) (notes []string, wants []audit.Allowance))
	// Tool names the calls in flight, for the log.
	Tool() string
	// CheckRoot hears of a folder that the client offers the server.
	CheckRoot(path string)
	// Masker knows the credentials that the server was given. It may be nil.
	Masker() *credential.Masker
}

// running is the witness of whichever run of the server is the current one.
type running struct{ Witness }

// absent is the witness while no server has started.
type absent struct{}

func (absent) Stale() string              { return "" }
func (absent) Tool() string               { return "" }
func (absent) CheckRoot(string)           {}
func (absent) Masker() *credential.Masker { return nil }

func (absent) Watch(string) func(*denials.Call) ([]string, []audit.Allowance) {
	return func(*denials.Call) ([]string, []audit.Allowance) { return nil, nil }
}
