package access

import (
	"fmt"
	"io/fs"

	"corral/sandbox"
	"corral/sandbox/hint"
)

// A Key is a setting of a profile that names paths.
type Key string

// The keys, in the order in which their entries are applied.
const (
	KeyRead    Key = "files.read"
	KeyWrite   Key = "files.write"
	KeyDeny    Key = "files.deny"
	KeySockets Key = "files.sockets"
	KeyUnder   Key = "files.workspace.under"
	KeyCwd     Key = "cwd"
)

func (k Key) grantsFiles() bool { return k == KeyRead || k == KeyWrite }

func (k Key) access() sandbox.Access {
	switch k {
	case KeyWrite:
		return sandbox.Write
	case KeySockets:
		return sandbox.Connect
	}
	return sandbox.Read
}

// An Entry is one path of a profile.
type Entry struct {
	Key      Key
	Path     string // as it is written
	Absolute string // with ~ filled in
	Real     string // where it led when it was approved
	Writable bool   // the server may write beneath it, at some launch
}

// A Need is a real path that the program has to read.
type Need struct{ Path, Why string }

// A Request is what one launch of an approved server asks for.
type Request struct {
	Name        string  // of the profile, for messages
	ProfileFile string  // likewise
	Entries     []Entry // in the order of the keys

	PackageDir string // of its installed package, if it has one
	Needs      []Need
	Links      []sandbox.Link // that lead to the home and the needs
	// Gone is why the program cannot run any more. Faults of the profile are reported before it.
	Gone error

	Sources []Source

	ClientDir string // a real path
	Workspace string // as the client names it
}

// ApproveHint is the advice for whatever a new approval mends. It takes the profile's name.
const ApproveHint = "run `corral approve %s` in a terminal"

// Missing is the error for an entry that cannot be resolved.
func (r Request) Missing(e Entry, err error) error {
	return hint.Errorf("profile %q: %s names %q: %w", r.Name, e.Key, e.Path, err).
		Hint("create it, or take it out of %s", r.ProfileFile)
}

func (r Request) refused(e Entry, err error) error {
	return fmt.Errorf("profile %q: %s cannot have %q: %w", r.Name, e.Key, e.Path, err)
}

// cwd returns the entry of that key, or an empty one.
func (r Request) cwd() Entry {
	for _, e := range r.Entries {
		if e.Key == KeyCwd {
			return e
		}
	}
	return Entry{}
}

// A Disk answers every question that this package has about files.
type Disk struct {
	Trace    Tracer
	Type     func(path string) (fs.FileMode, error) // of the path itself, even if it is a link
	List     func(dir string) ([]fs.DirEntry, error)
	Readlink func(path string) (string, error)
	// IsDatabase reports whether a file begins as a database does.
	IsDatabase func(path string) bool
	// Confirms reports whether what is at a secret place is what its name suggests.
	Confirms func(Place) bool
}

func isFileOrFolder(kind fs.FileMode) bool { return kind.IsDir() || kind.IsRegular() }

// A Machine is the facts on which a request is decided.
type Machine struct {
	Fence
	Disk Disk
}

// Credential returns what keys, tokens or browser data a real path holds, or "".
func (m Machine) Credential(path string) string {
	for _, records := range m.Records {
		if sandbox.Within(path, records) {
			return "corral's own records"
		}
	}
	if place, ok := m.Places.Holding(path, Secret); ok && m.Disk.Confirms(place) {
		return place.What
	}
	return ""
}
