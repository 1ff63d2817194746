// Package catalog proposes the access of a server: from its own table for the
// packages that it knows, and otherwise from what a client's entry shows.
//
// It looks at the user's files and changes none. It must not know about clients,
// approval or installation.
package catalog

import "corral/profiles"

// A Server is what a client's entry says. Args and Env hold real values, secrets included.
type Server struct {
	Ecosystem, Package string   // "npm" or "pypi" and the normalised name; "" for any other command
	Args               []string // the server's own
	Env                map[string]string
	Home, Cwd          string // Cwd resolves relative paths, and may be ""
}

// A Proposal is what the user is asked to approve. It holds no secret.
type Proposal struct {
	Profile    profiles.Profile // access only, with no command
	Args       []string         // to append to the command
	Known      bool             // the package is in the catalog
	Notes      []string         // for the user
	Carry      []Carry
	Create     []string // folders to make first, written as in a profile
	PathAccess string   // "read", "write" or "": what a path argument gets
}

// A Carry is a file to copy into the private home before the first start.
type Carry struct {
	Glob string // absolute; the newest match is copied
	To   string // relative to the private home
}

// Propose returns the least access with which the server should work.
func Propose(Server) Proposal { return Proposal{} }

// Lookalike returns the catalog name that name is one slip away from, or "".
func Lookalike(ecosystem, name string) string { return "" }
