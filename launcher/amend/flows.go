package amend

import (
	"errors"
	"slices"

	"corral/launcher/audit"
	"corral/launcher/plan"
	"corral/launcher/policy"
	"corral/launcher/state"
	"corral/profiles"
	"corral/sandbox/hint"
)

// addingFlow lets a source's text pass, and takes out what the profile said of it before.
func addingFlow(source string) Edit {
	return All(
		removing(keyNever, profiles.NeverFlow(source)),
		removing(audit.AskFlow, source),
		appending(audit.AllowFlow, source),
	)
}

func removingFlow(source string) Edit { return removing(audit.AllowFlow, source) }

func dismissingFlow(source string) Edit {
	return All(removingFlow(source), appending(keyNever, profiles.NeverFlow(source)))
}

// ForgetSource takes a removed server out of the others' allow_from, so that a later server of its name inherits no trust.
// It returns the servers that it changed. Under only_vetted, the administrator decides both the names and the lists.
func ForgetSource(dirs state.Dirs, source string, how audit.How) (changed []string, err error) {
	if rules, err := policy.Load(); err == nil && rules.OnlyVetted {
		return nil, nil
	}
	unlock, err := state.Lock(dirs.Profiles())
	if err != nil {
		return nil, err
	}
	defer unlock()
	var failures []error
	for _, old := range plan.Others(dirs, source) {
		if !old.Profile.AllowsFlow(source) {
			continue
		}
		if err := store(dirs, old, withoutSource(old, source), removingFlow(source), how); err != nil {
			failure := hint.Errorf("%q is still approved to take text from a server named %q: %w", old.Name, source, err).
				Hint("take that name out of flows.allow_from in its profile, and run `corral approve %s`", old.Name)
			failures = append(failures, failure)
			continue
		}
		changed = append(changed, old.Name)
	}
	return changed, errors.Join(failures...)
}

// withoutSource resolves nothing anew, and so works for a plan that cannot start, as when one of its paths has gone.
func withoutSource(old *plan.Plan, source string) *plan.Plan {
	next := *old
	next.Vetted = ""
	isSource := func(name string) bool { return name == source }
	next.Profile.Flows.AllowFrom = slices.DeleteFunc(slices.Clone(old.Profile.Flows.AllowFrom), isSource)
	return &next
}
