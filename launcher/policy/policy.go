// Package policy is the administrator's rules for every user of a machine: it reads
// /etc/corral/policy.toml, and says what that refuses.
//
// It knows nothing of approvals or sessions. Package plan applies it to each of them.
package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"corral/profiles"
	"corral/sandbox/egress"
	"corral/sandbox/hint"
)

// No variable or flag moves these.
const (
	Dir        = "/etc/corral"
	Path       = Dir + "/policy.toml"
	ServersDir = Dir + "/servers"
)

// A Policy only takes away. The zero value, which a machine without the file has, takes nothing.
type Policy struct {
	File string // where it was read, or "" if there is none

	OnlyVetted bool
	NoAsk      bool     // ask = false
	Require    []string // keys that every profile must have
	MinAge     profiles.Age
	Journald   bool
	Never      Never

	bans     []egress.Ban
	packages []bannedPackage
}

// Never is what no server may have, as the file spells it.
type Never struct {
	Files    []string // absolute, or under "~"
	Hosts    []string
	Packages []string
}

// VettedPath returns where the administrator puts the export of a server.
func VettedPath(name string) string { return filepath.Join(ServersDir, name+".toml") }

// Load returns this machine's policy.
// Nothing is cached, so that each check is against the file as it is then: a start can wait minutes for a secret.
func Load() (Policy, error) {
	if _, err := os.Lstat(Path); errors.Is(err, fs.ErrNotExist) {
		return Policy{}, nil
	}
	if err := RootOwned(Path); err != nil {
		return Policy{}, err
	}
	return Read(Path)
}

// Read returns the policy in a file, whoever owns it.
func Read(path string) (Policy, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Policy{}, hint.Errorf("cannot read the policy: %w", err).Hint("it must be a file that every user can read")
	}
	return parse(path, text)
}

// Bans returns never.hosts as a gateway takes them.
func (p Policy) Bans() []egress.Ban { return p.bans }

// Rule names one of the policy's rules, and its file, for a message.
func (p Policy) Rule(key string) string { return fmt.Sprintf("%s in %s", key, p.File) }

// Forbidden is the reason for refusing what an entry of one of never's lists names.
func (p Policy) Forbidden(list, entry string) string {
	return forbiddenBy + p.Rule(fmt.Sprintf("never.%s %+q", list, entry))
}

const forbiddenBy = "forbidden by "

// IsReason reports whether a denial's reason is one that Forbidden made, and so holds none of a server's words.
func IsReason(reason string) bool { return strings.HasPrefix(reason, forbiddenBy) }
