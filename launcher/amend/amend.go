// Package amend changes an approved profile in place, and approves that change and
// nothing else. Its callers have the user's word for it: it asks and shows nothing,
// installs nothing, and does not judge whether a grant is wise.
package amend

import (
	"maps"
	"os"
	"slices"

	"corral/launcher/access"
	"corral/launcher/audit"
	"corral/launcher/ledger"
	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/profiles"
	"corral/sandbox/hint"
)

// An Edit changes a profile's text, and keeps all else in it as it is.
type Edit func(text []byte) ([]byte, error)

// Allow adds a grant to a server's profile and approves just that, if it is AsShown. It returns the new approval.
func Allow(dirs state.Dirs, name string, shown audit.Allowance) (*plan.Plan, error) {
	return editApproved(dirs, name, Adding(dirs, shown), shown)
}

// AsShown fails unless each path, which the user was shown as a real one, leads to just that place in the plan.
func AsShown(dirs state.Dirs, next *plan.Plan, shown ...audit.Allowance) error {
	for _, a := range partsOf(shown) {
		if a.IsPath() && next.Real[dirs.Abbreviate(a.Value)] != a.Value {
			return hint.Errorf("%q leads elsewhere than when you were asked", a.Value).
				Hint("run `corral allow %s` to see where", next.Name)
		}
	}
	return nil
}

// Never records that what an allowance would give is not to be suggested or asked about again.
func Never(dirs state.Dirs, name string, a audit.Allowance) (*plan.Plan, error) {
	return editApproved(dirs, name, Dismissing(dirs, a))
}

// Widen returns the plan with further grants, and stores nothing.
func Widen(dirs state.Dirs, old *plan.Plan, additions ...audit.Allowance) (*plan.Plan, error) {
	return Preview(dirs, old, Adding(dirs, additions...))
}

// Preview returns the plan after an edit, and stores nothing. It starts from the
// approved profile and not from its file, which may hold other edits.
func Preview(dirs state.Dirs, old *plan.Plan, edit Edit) (*plan.Plan, error) {
	text, err := edit([]byte(old.Profile.Canonical()))
	if err != nil {
		return nil, err
	}
	profile, err := profiles.Parse(old.Name, text)
	if err != nil {
		return nil, err
	}
	helpers := slices.DeleteFunc(slices.Clone(profile.Files.Programs), func(program string) bool {
		return slices.Contains(old.Profile.Files.Programs, program)
	})
	next, err := old.Widen(dirs, profile, helpers)
	if err != nil {
		return nil, err
	}
	entries := next.Entries(dirs)
	maps.DeleteFunc(next.Real, func(path, _ string) bool {
		return !slices.ContainsFunc(entries, func(e access.Entry) bool { return e.Path == path })
	})
	return next, nil
}

// Commit stores next, which is the Preview of an edit of old that the user has seen.
func Commit(dirs state.Dirs, old, next *plan.Plan, edit Edit, how audit.How) error {
	unlock, err := state.Lock(dirs.Profiles())
	if err != nil {
		return err
	}
	defer unlock()
	if now, err := plan.Recorded(dirs, old.Name); err != nil || !same(old, now) {
		return hint.Errorf("the approval of %q changed meanwhile", old.Name).Hint("run this again")
	}
	return store(dirs, old, next, edit, how)
}

func same(old, now *plan.Plan) bool {
	return old.Profile.Canonical() == now.Profile.Canonical() && old.Supersedes(now) == "" && maps.Equal(old.Proxy, now.Proxy)
}

// editApproved stores an answer that the user gave during a session.
func editApproved(dirs state.Dirs, name string, edit Edit, shown ...audit.Allowance) (*plan.Plan, error) {
	unlock, err := state.Lock(dirs.Profiles())
	if err != nil {
		return nil, err
	}
	defer unlock()
	old, err := plan.Recorded(dirs, name)
	if err != nil {
		return nil, err
	}
	next, err := Preview(dirs, old, edit)
	if err != nil {
		return nil, err
	}
	if err := AsShown(dirs, next, shown...); err != nil {
		return nil, err
	}
	return next, store(dirs, old, next, edit, audit.InForm)
}

// store edits the profile's file, records next as approved, and tells the sessions. The caller holds the lock.
func store(dirs state.Dirs, old, next *plan.Plan, edit Edit, how audit.How) error {
	path := dirs.Profile(next.Name)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err = edit(text)
	if err != nil {
		return err
	}
	// The profile first: a crash in between leaves a change that is not approved.
	if err := state.WriteFile(path, text); err != nil {
		return err
	}
	if err := next.Save(dirs); err != nil {
		return err
	}
	dirs.Announce()
	ledger.Approved(dirs, old, next, how)
	return nil
}
