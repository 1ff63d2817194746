package review

import (
	"errors"
	"fmt"
	"os"

	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
)

// An Application is a profile's plan as it stands today, beside the one that was approved.
type Application struct {
	Plan     *plan.Plan
	Approved bool // nothing has changed

	old *plan.Plan
}

// IsNew reports whether no plan of that name was ever approved.
func (a *Application) IsNew() bool { return a.old == nil }

// Apply resolves a profile for approval. It prints, asks and records nothing.
func (r Review) Apply(name string, profile profiles.Profile) (*Application, error) {
	old, err := plan.Recorded(r.Dirs, name)
	if errors.Is(err, state.ErrNewer) { // any other record that cannot be read is replaced
		return nil, err
	}
	resolved, err := plan.Renew(r.Dirs, name, profile, old, r.Lookup)
	if err != nil {
		return nil, err
	}
	return &Application{Plan: resolved, Approved: old != nil && !r.differs(old, resolved), old: old}, nil
}

// ShowApplication prints the whole command with its access, or with what has changed, and the risks.
// Beside are the plans that the same question covers.
func (r Review) ShowApplication(a *Application, beside []*plan.Plan) {
	name := a.Plan.Name
	switch {
	case a.Approved:
		r.Screen.Say(term.Plain, fmt.Sprintf("The command and access of %q are approved, and have not changed.", name))
	case a.IsNew():
		r.ShowWhole(a, beside)
		if left, _ := os.ReadDir(r.Dirs.PrivateHome(name)); len(left) > 0 {
			warn(r.Screen, "Its own home holds what an earlier server of this name left there.")
		}
	default:
		r.Screen.Say(term.Bold, fmt.Sprintf("%q has changed since it was approved. It runs code on your machine.", name))
		r.Screen.Gap()
		r.showChange(a.old, a.Plan)
		printRisks(r.Screen, risksBeside(a.Plan, r.Dirs, beside))
	}
}

// ShowWhole prints the command, all its access and the risks, whatever was approved before.
func (r Review) ShowWhole(a *Application, beside []*plan.Plan) {
	printPlan(r.Screen, r.Dirs, a.Plan)
	printRisks(r.Screen, risksBeside(a.Plan, r.Dirs, beside))
}
