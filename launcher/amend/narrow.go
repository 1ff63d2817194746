package amend

import (
	"slices"

	"corral/launcher/access"
	"corral/launcher/audit"
	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/profiles"
	"corral/sandbox"
)

// Removing takes out the entries that give an allowance, or a part of it, and nothing besides.
// Whoever may not read may not write either.
func Removing(dirs state.Dirs, old *plan.Plan, a audit.Allowance) Edit {
	if a.IsPort() {
		return removingPort(a)
	}
	if a.IsFlow() {
		return removingFlow(a.Value)
	}
	if a.IsHost() {
		covered := func(pattern string) bool { return profiles.NamesHost(a.Value, pattern) }
		return All(removingAll(audit.AllowHost, covered), removingAll(audit.AllowPrivate, covered))
	}
	real, _, _ := sandbox.Trace(a.Value) // what has gone is judged by where it would be
	var edits []Edit
	workspacesLeft := len(old.Profile.Files.Workspace.Under)
	for _, e := range old.Entries(dirs) {
		lies := sandbox.Within(e.Absolute, a.Value) || sandbox.Within(e.Real, real)
		if !lies || !gives(e, a) {
			continue
		}
		edits = append(edits, removingPath(string(e.Key), e.Path))
		if e.Key == access.KeyUnder {
			workspacesLeft--
		}
	}
	if workspacesLeft == 0 && old.Profile.Files.Workspace.Write {
		edits = append(edits, deleting(audit.AllowWorkspaceWrite))
	}
	return All(edits...)
}

// gives reports whether an entry is of a kind that gives the access of an allowance.
func gives(e access.Entry, a audit.Allowance) bool {
	switch {
	case e.Key == access.KeyDeny, e.Key == access.KeyCwd:
		return false
	case a.Key == audit.AllowSocket:
		return e.Key == access.KeySockets
	case a.IsWorkspace():
		return e.Key == access.KeyUnder
	}
	return e.Writable || !a.Writes()
}

// Hiding closes a path inside a wider grant.
func Hiding(dirs state.Dirs, path string) Edit {
	return appending(string(access.KeyDeny), dirs.Abbreviate(path))
}

// MakingReadOnly takes writing from a path inside a writable folder.
func MakingReadOnly(dirs state.Dirs, path string) Edit {
	return appending(audit.AllowRead, dirs.Abbreviate(path))
}

// Overlapping returns a pattern of the profile through which a host, on some port that it stands for, is reached.
func Overlapping(profile profiles.Profile, host string) (pattern string, found bool) {
	for _, pattern := range slices.Concat(profile.Network.Allow, profile.Network.AllowPrivate) {
		if profiles.ReachesHost(pattern, host) {
			return pattern, true
		}
	}
	return "", false
}
