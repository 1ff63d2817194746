// Package state knows where corral keeps its files, writes versioned records
// atomically, and tells running launchers when one has changed. It must not know
// what the records mean.
package state

import (
	"os"
	"path/filepath"
	"strings"

	"corral/sandbox/hint"

	"golang.org/x/sys/unix"
)

// Dirs are the user's home and corral's three folders.
type Dirs struct {
	Home, Config, State, Data string
}

// Own returns corral's folders, which no server may reach.
func (d Dirs) Own() []string { return []string{d.Config, d.State, d.Data} }

// Profiles is the folder of NAME.toml files.
func (d Dirs) Profiles() string { return filepath.Join(d.Config, "profiles") }

// Profile is one server's profile.
func (d Dirs) Profile(name string) string { return filepath.Join(d.Profiles(), name+".toml") }

// Approval is one server's approval record.
func (d Dirs) Approval(name string) string { return filepath.Join(d.State, "approvals", name+".json") }

// Logs holds one folder of logs for each server.
func (d Dirs) Logs() string { return filepath.Join(d.State, "logs") }

// Scratch holds what a launch needs only while it runs.
func (d Dirs) Scratch() string { return filepath.Join(d.State, "run") }

// Flows holds the empty files by which the launchers of one client find their fingerprints.
func (d Dirs) Flows() string { return filepath.Join(d.State, "flows") }

// PrivateHome is what one server sees as HOME.
func (d Dirs) PrivateHome(name string) string { return filepath.Join(d.Data, "homes", name) }

// Packages holds the installed versions of one server's package.
func (d Dirs) Packages(name string) string { return filepath.Join(d.Data, "packages", name) }

// Wraps is the record of the config entries that run one server.
func (d Dirs) Wraps(name string) string { return filepath.Join(d.State, "wraps", name+".json") }

// Pins are the definitions that the user approved for one server.
func (d Dirs) Pins(name string) string { return filepath.Join(d.State, "pins", name+".json") }

// Held are the definitions that were withheld from one server's clients.
func (d Dirs) Held(name string) string { return filepath.Join(d.State, "held", name+".json") }

// Recall holds what one server said before it was called, for sessions to answer with.
func (d Dirs) Recall(name string) string { return filepath.Join(d.State, "recall", name) }

// RecallKey is the key of the hashes that name the files in Recall. No server's name begins with a dot.
func (d Dirs) RecallKey() string { return filepath.Join(d.State, "recall", ".key") }

// Records are the files that say what was agreed about one server.
func (d Dirs) Records(name string) []string {
	return []string{d.Approval(name), d.Wraps(name), d.Pins(name), d.Held(name), d.FoundRecord(name), d.Login(name)}
}

// Backups holds earlier forms of the files that corral rewrote or removed.
func (d Dirs) Backups() string { return filepath.Join(d.State, "backups") }

// Names lists the servers that have a profile.
func (d Dirs) Names() (names []string) {
	entries, _ := os.ReadDir(d.Profiles()) // no folder, no profiles
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".toml"); ok && !strings.HasPrefix(name, ".") {
			names = append(names, name)
		}
	}
	return names
}

// Expand turns a leading ~ into the home folder.
func (d Dirs) Expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return d.Home + path[1:]
	}
	return path
}

// Abbreviate is the reverse of Expand.
func (d Dirs) Abbreviate(path string) string {
	if path == d.Home || strings.HasPrefix(path, d.Home+"/") {
		return "~" + path[len(d.Home):]
	}
	return path
}

// CheckExec refuses a data folder from which no installed package could run.
func (d Dirs) CheckExec() error {
	var stat unix.Statfs_t
	path := filepath.Join(d.Data, "packages")
	// A folder that is yet to be made will be on the file system of its nearest parent.
	for unix.Statfs(path, &stat) != nil && path != "/" {
		path = filepath.Dir(path)
	}
	if stat.Flags&unix.ST_NOEXEC != 0 {
		return hint.Errorf("%q is mounted noexec, so the packages that corral installs there cannot run", path).
			Hint("make %q a link to a folder on another file system, or set XDG_DATA_HOME, and approve again", d.Data)
	}
	return nil
}

// Questions is the folder of a server's access questions that wait for `corral allow`.
func (d Dirs) Questions(name string) string { return filepath.Join(d.State, "questions", name) }
