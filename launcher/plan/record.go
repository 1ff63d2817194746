package plan

import (
	"errors"
	"fmt"
	"io/fs"

	"corral/launcher/access"
	"corral/launcher/host"
	"corral/launcher/state"
	"corral/profiles"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// Save records the plan as approved.
func (p *Plan) Save(dirs state.Dirs) error { return state.Save(dirs.Approval(p.Name), p) }

// Recorded returns the plan that was last approved, whatever the profile says today.
func Recorded(dirs state.Dirs, name string) (*Plan, error) {
	plan, err := state.Load[Plan](dirs.Approval(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, hint.Errorf("profile %q is not approved", name).Hint(approveHint, name)
	case errors.Is(err, state.ErrDamaged):
		return nil, hint.Errorf("the approval record %w", err).Hint(approveHint, name)
	case err != nil:
		return nil, err
	case plan.Name != name || plan.Skip < 1 || len(plan.Profile.Command) < plan.Skip:
		return nil, hint.Errorf("%q is not the approval of %q", dirs.Approval(name), name).Hint(approveHint, name)
	}
	return &plan, nil
}

// Current returns the approved plan if today's profile means the same.
func Current(dirs state.Dirs, name string) (*Plan, error) {
	profile, err := profiles.Load(dirs.Profiles(), name)
	if err != nil {
		return nil, err
	}
	plan, err := Recorded(dirs, name)
	if err != nil {
		return nil, err
	}
	if profile.Canonical() != plan.Profile.Canonical() {
		return nil, hint.Errorf("profile %q has changed since it was approved", name).Hint(approveHint, name)
	}
	return plan, nil
}

// Others returns the recorded plans of every other server.
func Others(dirs state.Dirs, name string) (plans []*Plan) {
	for _, other := range dirs.Names() {
		if plan, err := Recorded(dirs, other); err == nil && other != name {
			plans = append(plans, plan)
		}
	}
	return plans
}

// Host returns this machine, knowing all that any server can write. Pending is
// a plan that is being approved, or nil.
func Host(dirs state.Dirs, pending *Plan) host.Host {
	home, _, _ := sandbox.Trace(dirs.Home) // a launch reports it
	homes, _, _ := sandbox.Trace(dirs.PrivateHome(""))
	places := []access.Writer{{Who: "a server", Path: homes}}
	plans := Others(dirs, "")
	if pending != nil {
		plans = append(plans, pending)
	}
	for _, plan := range plans {
		for _, path := range plan.writable() {
			places = append(places, access.Writer{Who: fmt.Sprintf("the server %q", plan.Name), Path: path})
		}
	}
	return host.Host{Home: dirs.Home, Writers: access.Writers{Home: home, Places: places}}
}

const approveHint = "run `corral approve %s` in a terminal"
