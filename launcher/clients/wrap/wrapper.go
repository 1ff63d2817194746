// Package wrap brings the servers in clients' configs under corral, and out again.
// It knows nothing of a config's syntax, which is for clients, nor of how a server
// is started, which is for review and the launcher.
//
// Its ideas, each in the file of that name:
//
//   - An obstacle is why an entry must be left as it is.
//   - A draft is the profile that an entry would get. No credential and no
//     client's variable goes into it.
//   - A bridge is an entry that runs mcp-remote. Like a remote entry, it gets a profile with a url.
//   - A reservation is why only the user's own tick lets corral contact a foreign entry's URL.
//   - A vetted server is the administrator's, and takes the place of a draft's profile.
//   - A departure is something that an entry says, and that its vetted server does otherwise.
//   - A batch is the entries that one command takes through its steps together.
//   - An enrolment is one server of a batch, with the entries that are to run it.
//   - A clause is something that an entry decides and its profile does not show.
//   - A binding records that the user let one entry run a profile, on its clauses.
//     An entry in a foreign config, such as a project's, runs nothing without one.
//   - An override runs a profile from the user's personal scope, in place of an entry
//     that git tracks. That entry, as it was approved, is its origin.
//   - A fault is why an entry that claims to run a profile is not confined by it.
//   - A roster is the wrapped servers, with their tools as the clients see them.
//   - A clash is two servers that offer a tool of one name in one chat. A prefix parts them.
//   - A tenure is the names that a server has had to itself, and so keeps in a clash.
//   - A transfer copies one data file into a private home or out of it, if the
//     border lets it pass.
//
// Each command has a file too: wrap, unwrap, add, remove, and inventory for list.
package wrap

import (
	"fmt"
	"path/filepath"

	"corral/launcher/clients"
	"corral/launcher/review"
	"corral/launcher/term"
)

// A Wrapper is a review that also edits clients' configs.
type Wrapper struct {
	review.Review
	backedUp map[string]bool // one backup of a file for each command, however many entries change
}

// New returns a Wrapper for one command.
func New(r review.Review) Wrapper { return Wrapper{Review: r, backedUp: map[string]bool{}} }

// configHome is XDG_CONFIG_HOME, or its default.
func (w Wrapper) configHome() string { return filepath.Dir(w.Dirs.Config) }

// title names an entry in a message.
func (w Wrapper) title(f clients.File, e clients.Entry) string {
	return fmt.Sprintf("%q in %s", e.Name, w.Dirs.Abbreviate(f.Path))
}

func (w Wrapper) sayLeft(f clients.File, e clients.Entry, why string) {
	w.Screen.Say(term.Yellow, fmt.Sprintf("%s is left as it is: %s.", w.title(f, e), why))
}
