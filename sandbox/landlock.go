package sandbox

import (
	"errors"
	"os"

	"corral/sandbox/hint"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	abiRequired    = 2
	abiUnixConnect = 9
)

// landlockRights is what each ABI adds. Port rules are not used: they ignore
// the address, and the network namespace does that job.
var landlockRights = [...]struct {
	abi    int
	files  landlock.AccessFSSet
	scoped landlock.ScopedSet
	before string // what holds without it
}{
	{abi: abiRequired, files: ll.AccessFSRefer<<1 - 1}, // all up to renaming across folders
	{
		abi: 3, files: ll.AccessFSTruncate,
		before: "truncation is stopped by read-only mounts alone",
	},
	{
		abi: 5, files: ll.AccessFSIoctlDev,
		before: "device ioctls are limited by the minimal /dev and seccomp alone",
	},
	{
		abi: 6, scoped: ll.ScopeAbstractUnixSocket | ll.ScopeSignal,
		before: "signals and abstract sockets are confined by the namespaces alone",
	},
	{
		abi: abiUnixConnect, files: ll.AccessFSResolveUnix,
		before: "in a granted folder, a Unix socket that is made or moved there after the start is reachable, and so is a container's",
	},
}

// LandlockGaps says what an ABI leaves to the other layers, or open.
func LandlockGaps(abi int) (gaps []string) {
	for _, row := range landlockRights {
		if row.abi > abi {
			gaps = append(gaps, row.before)
		}
	}
	return gaps
}

const (
	readRights  = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSReadDir
	writeRights = readRights | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRefer |
		ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSMakeDir | ll.AccessFSMakeReg |
		ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	deviceRights = ll.AccessFSReadFile | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
	// fileRights are those that a rule on anything but a folder may name.
	fileRights = ll.AccessFSExecute | deviceRights | ll.AccessFSResolveUnix
)

// LandlockABI returns the kernel's version, if it is enough.
func LandlockABI() (int, error) {
	abi, err := ll.LandlockGetABIVersion()
	if errors.Is(err, unix.EOPNOTSUPP) {
		return 0, hint.Errorf("this kernel's Landlock is turned off").
			Hint(`boot with lsm= set to "landlock," and the list in /sys/kernel/security/lsm`)
	}
	if err != nil {
		return 0, hint.Errorf("this kernel has no Landlock, or a container's seccomp profile hides it: %w", err).
			Hint("use Linux 5.19 or later, built with CONFIG_SECURITY_LANDLOCK, and Docker 23 or later")
	}
	if abi < abiRequired {
		return 0, hint.Errorf("this kernel has Landlock ABI %d, and corral needs %d", abi, abiRequired).
			Hint("use Linux 5.19 or later")
	}
	return abi, nil
}

// rules returns the layout as Landlock repeats it. Its rules only add up, so
// beneath a writable folder Read and Hidden rest on the mounts alone.
func (l layout) rules() (rules []Grant) {
	for _, m := range l {
		if m.hasRights() && !l.inherits(m) {
			rules = append(rules, Grant{m.path, m.access})
		}
	}
	return rules
}

func (m mount) hasRights() bool {
	return m.origin != fromNothing && m.path != "/dev" && m.access != Fixed
}

// inherits reports whether a mount above m has all the rights that m needs.
func (l layout) inherits(m mount) bool {
	if m.access == Connect {
		return false
	}
	for above := l.above(m.path); above.path != "/"; above = l.above(above.path) {
		enough := above.access == Write || above.access == m.access
		if enough && above.hasRights() {
			return true
		}
	}
	return false
}

// landlockConfig returns all that this kernel can restrict.
func landlockConfig() (config landlock.Config, err error) {
	abi, err := LandlockABI()
	for _, row := range landlockRights {
		if row.abi <= abi {
			config.HandledAccessFS |= row.files
			config.Scoped |= row.scoped
		}
	}
	return config, err
}

// signalRuleset returns the outer of two Landlock layers, which keeps signals in. The command shares
// it with its parent, since servers send that signal 0 to learn whether their client lives.
func signalRuleset() (fd int, err error) {
	config, err := landlockConfig()
	if err != nil {
		return -1, err
	}
	config.Scoped &= ll.ScopeSignal
	config.HandledAccessFS = ll.AccessFSRefer // every layer refuses this unless it has a rule for it
	fd, _, err = config.NewRulesetFD(landlock.PathAccess(ll.AccessFSRefer, "/"))
	return fd, err
}

// restrictFiles puts the calling thread in the inner layer, from which it cannot inspect its parent.
func restrictFiles(grants []Grant) error {
	config, err := landlockConfig()
	if err != nil {
		return err
	}
	config.Scoped &^= ll.ScopeSignal
	var rules []landlock.Rule
	allow := func(rights landlock.AccessFSSet, path string) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			rights &= fileRights
		}
		rules = append(rules, landlock.PathAccess(rights&config.HandledAccessFS, path))
	}
	allow(ll.AccessFSReadDir, "/") // the folders that lead to grants
	allow(deviceRights, "/dev")
	for path := range generated(Policy{}) {
		allow(ll.AccessFSReadFile, path)
	}
	// Sockets made inside need no rule: the right covers only those of other domains.
	rights := [...]landlock.AccessFSSet{Read: readRights, Write: writeRights, Connect: ll.AccessFSResolveUnix}
	for _, g := range grants {
		allow(rights[g.Access], g.Path)
	}
	ruleset, flags, err := config.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	return ll.LandlockRestrictSelf(ruleset, flags)
}
