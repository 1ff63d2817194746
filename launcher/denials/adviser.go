package denials

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"corral/launcher/access"
	"corral/launcher/audit"
	"corral/launcher/policy"
	"corral/profiles"
	"corral/sandbox"
	"corral/sandbox/egress"
)

// An Adviser decides which grants are suggested for one server. Every suggestion,
// in a log, a question or `corral allow`, passes Vet.
type Adviser struct {
	Profile     profiles.Profile
	Reach       *access.Reach
	PrivateHome string
	// Since, if set, lets a grant cover a folder that the private home got after it.
	Since time.Time
}

// Why a grant that could be made is not suggested.
const (
	dismissed   = "you dismissed it, in the profile's never"
	temporary   = "it is temporary, and a server does not start once a granted path has gone"
	privateCopy = "the server has its own files there, in its private home, and a grant would cover them"
)

// temporaryFolders are cleared by the system.
var temporaryFolders = [...]string{"/tmp", "/var/tmp", "/dev/shm"}

// temporaryEndings end the names of files that come and go.
var temporaryEndings = [...]string{".lock", ".lck", ".tmp", ".temp", ".pid", ".swp", ".part", ".crdownload", "~"}

// Vet returns what to suggest in place of an allowance. If that is nothing,
// it returns the zero Allowance, and a reason where there is one to tell.
func (v Adviser) Vet(a audit.Allowance) (suggested audit.Allowance, why string) {
	if a.Key == "" {
		return audit.Allowance{}, ""
	}
	if why := policyObjection(a); why != "" {
		return audit.Allowance{}, why
	}
	switch {
	case a.IsHost():
		return v.vetHost(a)
	case a.IsPort():
		return v.vetPort(a)
	case a.IsFlow():
		return v.vetFlow(a)
	case a.IsRepository():
		return v.vetRepository(a)
	}
	return v.vetPath(a)
}

// policyObjection says why the administrator's policy rules an allowance out, or returns "". Forbidden paths are the fence's.
func policyObjection(a audit.Allowance) string {
	rules, err := policy.Load()
	switch {
	case err != nil:
		return err.Error()
	case rules.OnlyVetted:
		return "nothing can be added to a vetted profile, under " + rules.Rule("only_vetted")
	case a.IsHost() && rules.ForbidsHost(a.Value) != "":
		return "it is " + rules.ForbidsHost(a.Value)
	}
	return ""
}

// stands reports whether anything is still suggested for an allowance.
func (v Adviser) stands(a audit.Allowance) bool {
	suggested, _ := v.Vet(a)
	return suggested.Key != ""
}

func (v Adviser) vetHost(a audit.Allowance) (suggested audit.Allowance, why string) {
	switch {
	case v.Granted(a):
		return audit.Allowance{}, ""
	case DismissesAnyOf(v.Profile, a.Value):
		return audit.Allowance{}, dismissed
	}
	return a, ""
}

func (v Adviser) vetPath(a audit.Allowance) (suggested audit.Allowance, why string) {
	key := fileKey(a)
	path, why := v.Reach.Offer(key, a.Value)
	if path == "" {
		return audit.Allowance{}, why
	}
	if key != access.KeySockets && v.comesAndGoes(path) {
		path = filepath.Dir(path)
		if !v.Reach.OffersFolder(key, path) {
			return audit.Allowance{}, temporary
		}
	}
	real, _, _ := v.Reach.Disk.Trace(path) // Offer has found it
	a.Value = v.spelling(a, path, real)
	switch {
	case v.Granted(a):
		return audit.Allowance{}, ""
	case v.isDismissed(real):
		return audit.Allowance{}, dismissed
	case v.inDeny(real):
		return audit.Allowance{}, ""
	case key != access.KeySockets && !a.IsWorkspace() && v.inTemporaryFolder(real):
		return audit.Allowance{}, temporary
	case v.HasPrivateCopy(real) && !v.isNewInPrivateHome(real):
		return audit.Allowance{}, privateCopy
	}
	return a, ""
}

// spelling returns the name under which to suggest a path. The server may have made the links in it, so that is
// the real one. Only if the server has the real one already is it the link, which then gives nothing but itself.
func (v Adviser) spelling(a audit.Allowance, path, real string) string {
	if !isOfFiles(a) || v.Granted(audit.Allowance{Key: a.Key, Value: real}) {
		return path
	}
	return real
}

// fileKey returns the setting that gives the same access as an allowance of a path.
func fileKey(a audit.Allowance) access.Key {
	switch {
	case a.Key == audit.AllowSocket:
		return access.KeySockets
	case a.Writes():
		return access.KeyWrite
	}
	return access.KeyRead
}

// Granted reports whether the server has already what an allowance would give it.
func (v Adviser) Granted(a audit.Allowance) bool {
	switch {
	case a.IsHost():
		return v.grantsHost(a)
	case a.IsPort():
		return v.grantsPort(a)
	case a.IsFlow():
		return v.Profile.AllowsFlow(a.Value)
	case a.IsRepository():
		return v.grantsRepository(a)
	case a.IsWorkspace():
		workspace := v.Profile.Files.Workspace
		enough := workspace.Write || !a.Writes()
		real, _, _ := v.Reach.Disk.Trace(a.Value) // what is absent is judged by where it would be
		return enough && slices.ContainsFunc(workspace.Under, func(top string) bool { return sandbox.Within(real, v.real(top)) })
	case a.Key == audit.AllowProgram:
		return slices.Contains(v.Profile.Files.Programs, a.Value)
	}
	return v.Reach.Gives(fileKey(a), a.Value)
}

func (v Adviser) grantsHost(a audit.Allowance) bool {
	network := v.Profile.Network
	private := a.Key == audit.AllowPrivate
	if private {
		network.Allow = nil
	}
	wanted, err := egress.ParseHost(a.Value, private)
	hosts, _ := network.Hosts() // checked when the profile was parsed
	return err == nil && slices.ContainsFunc(hosts, func(h egress.Host) bool { return h.Covers(wanted) })
}

// real returns where a path of the profile leads, or would lead.
func (v Adviser) real(written string) string {
	if rest, inHome := strings.CutPrefix(written, "~"); inHome {
		written = v.Reach.Home + rest
	}
	real, _, _ := v.Reach.Disk.Trace(written)
	return real
}

// isDismissed reports whether a grant of a real path would give anything that the user has dismissed.
func (v Adviser) isDismissed(real string) bool {
	return slices.ContainsFunc(v.Profile.DismissedPaths(), func(written string) bool {
		never := v.real(written)
		return sandbox.Within(real, never) || sandbox.Within(never, real)
	})
}

func (v Adviser) inDeny(real string) bool {
	return slices.ContainsFunc(v.Profile.Files.Deny, func(written string) bool { return sandbox.Within(real, v.real(written)) })
}

func (v Adviser) comesAndGoes(path string) bool {
	kind, err := v.Reach.Disk.Type(path)
	endsName := func(ending string) bool { return strings.HasSuffix(path, ending) }
	return err == nil && kind.IsRegular() && slices.ContainsFunc(temporaryEndings[:], endsName)
}

// inTemporaryFolder spares the home and the client's project, wherever the user keeps them.
func (v Adviser) inTemporaryFolder(real string) bool {
	if sandbox.Within(real, v.Reach.Home) || v.inProject(real) {
		return false
	}
	return slices.ContainsFunc(temporaryFolders[:], func(dir string) bool { return sandbox.Within(real, dir) })
}

func (v Adviser) inProject(real string) bool {
	return v.Reach.Project != "" && sandbox.Within(real, v.Reach.Project)
}

// IsCredential reports whether a path leads to keys, tokens or browser data.
func (v Adviser) IsCredential(path string) bool { return v.Reach.Credential(v.real(path)) != "" }

// HasPrivateCopy reports whether a grant of a path would cover data of the server's own.
// Empty files and folders do not count: mounts leave those behind.
func (v Adviser) HasPrivateCopy(path string) (found bool) {
	real := v.real(path)
	inHome, ok := strings.CutPrefix(real, v.Reach.Home+"/")
	if !ok || v.Reach.Reads(real) { // what a grant covers already is not in use
		return false
	}
	home, err := os.OpenRoot(v.PrivateHome) // the server can put a link anywhere in it
	if err != nil {
		return false
	}
	defer home.Close()
	seen := 0
	_ = fs.WalkDir(home.FS(), inHome, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // what cannot be read is no working copy
		}
		seen++
		info, err := entry.Info()
		holdsData := err == nil && info.Mode().IsRegular() && info.Size() > 0
		if holdsData || seen > maxNames {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}
