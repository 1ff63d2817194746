package plan

import (
	"errors"
	"fmt"
	"slices"

	"corral/launcher/install"
	"corral/launcher/state"
	"corral/profiles"
)

// A Previous is the install that a plan's own has replaced, and the command that it was approved with.
type Previous struct {
	Command []string         `json:"command"`
	Package *install.Package `json:"package"`
}

// AsPlan returns as much of the plan that it once was as Renew needs.
func (p *Previous) AsPlan() *Plan {
	return &Plan{Lock: Lock{Release: releaseOf(p.Package)}, Package: p.Package}
}

// SaveWithProfile records the plan in place of old, and writes its profile, whose command is new.
//
// Two files cannot be replaced at once. So the plan is first recorded beside the old one, and
// counts from the moment at which the profile has its command. Whenever this is killed, one of the two runs.
func (p *Plan) SaveWithProfile(dirs state.Dirs, old *Plan, text []byte) error {
	if _, err := p.Admit(); err != nil {
		return err
	}
	both := old.record()
	both.Next = new(p.record())
	if err := state.Save(dirs.Approval(p.Name), both); err != nil {
		return err
	}
	if err := state.WriteFile(dirs.Profile(p.Name), text); err != nil {
		restored := state.Save(dirs.Approval(p.Name), old.record())
		return errors.Join(fmt.Errorf("cannot write the command to the profile: %w", err), restored)
	}
	_ = p.Save(dirs) // it counts already
	return nil
}

// inForce chooses between the two plans that SaveWithProfile may have left.
func (r record) inForce(dirs state.Dirs, name string) record {
	if r.Next == nil {
		return r
	}
	profile, err := profiles.Load(dirs.Profiles(), name)
	if err == nil && slices.Equal(profile.Command, r.Next.Profile.Command) {
		return *r.Next
	}
	return r
}
