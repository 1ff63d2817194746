package review

import (
	"fmt"
	"slices"

	"corral/launcher/amend"
	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

// Allow widens an approved profile by the additions or, with none, by those of its
// waiting questions and denials that the user picks. It approves that and nothing else.
func (r Review) Allow(name string, additions []audit.Allowance) error {
	old, err := r.planToWiden(name)
	if err != nil {
		return err
	}
	if err := checkGrantable(old, additions); err != nil {
		return err
	}
	if err := r.checkSources(name, additions...); err != nil {
		return err
	}
	adviser, err := r.adviser(old)
	if err != nil {
		return err
	}
	fromDenials := len(additions) == 0
	var shown *plan.Plan
	if fromDenials {
		additions, shown, err = r.walk(old, adviser)
		if err != nil {
			return err
		}
	}
	additions = slices.DeleteFunc(additions, adviser.Granted)
	if len(additions) == 0 {
		r.Screen.Say(term.Plain, "There is nothing to add.")
		return nil
	}
	edit := amend.Adding(r.Dirs, additions...)
	wider, err := amend.Preview(r.Dirs, old, edit)
	if err != nil {
		return err
	}
	if fromDenials { // the walk has asked about each
		if err := checkLeadsAsShown(wider, shown); err != nil {
			return err
		}
	} else {
		r.Screen.Say(term.Bold, fmt.Sprintf("This widens what %q can reach.", name))
		r.Screen.Gap()
		r.showChange(old, wider)
		r.warnOfPorts(old, wider)
		r.warnOfFlows(name, additions)
		r.warnOfPrivateCopies(adviser, additions)
		if err := r.Confirm("Allow this?"); err != nil {
			return err
		}
	}
	effect := "A running server can reach the host now."
	if slices.ContainsFunc(additions, audit.Allowance.IsFlow) {
		effect = "A running server can be sent that text now."
	}
	if slices.ContainsFunc(additions, audit.Allowance.IsPort) {
		effect = "A running server can be reached on the port now."
	}
	if slices.ContainsFunc(additions, audit.Allowance.IsPath) {
		effect = "A running server is restarted at its next call, and then sees the files."
	}
	return r.commit(old, wider, edit, effect)
}

// checkLeadsAsShown finds a link that was put in a path's place while the user read the question.
func checkLeadsAsShown(next, shown *plan.Plan) error {
	for path, real := range next.Real {
		if shown.Real[path] != real {
			return hint.Errorf("%q no longer leads where it did when you were asked, so nothing was granted", path).
				Hint("run this again")
		}
	}
	return nil
}

// AllowAll goes through what waits for every approved server. A fault of one does not keep the others waiting.
func (r Review) AllowAll() error {
	if r.Screen.Yes {
		return errBlanketYes("NAME")
	}
	anyWaits := false
	for _, name := range r.Dirs.Names() {
		approved, err := plan.Recorded(r.Dirs, name)
		if err != nil {
			continue // what is not approved has not run
		}
		waits, err := r.hasOffers(approved)
		if err != nil {
			warn(r.Screen, term.OneLine(err))
		}
		if !waits {
			continue
		}
		anyWaits = true
		if err := r.checkNotVetted(name, "what it can reach"); err != nil {
			r.Screen.Problem(fmt.Sprintf("`corral logs %s --denied` shows what it was refused", name), err)
			continue
		}
		r.Screen.Gap()
		r.Screen.Say(term.Bold, fmt.Sprintf("The server %q was refused this:", name))
		if err := r.Allow(name, nil); err != nil {
			return err
		}
	}
	if !anyWaits {
		r.Screen.Say(term.Plain, "There is nothing to add. `corral logs --denied` also shows what is never suggested.")
	}
	return nil
}

// AllowSecret gives the server a stand-in in place of a variable, and lets it reach the hosts that the real value is for.
func (r Review) AllowSecret(name string, secret amend.Secret) error {
	old, err := r.planToWiden(name)
	if err != nil {
		return err
	}
	if old.Profile.IsRemote() {
		return hint.Errorf("%q is a remote server, and can use no stand-in", name).
			Hint("put ${%s} in a value of its profile's [headers], and run `corral approve %s`", secret.Variable, name)
	}
	adviser, err := r.adviser(old)
	if err != nil {
		return err
	}
	newHosts := slices.DeleteFunc(slices.Clone(secret.Hosts), adviser.Granted)
	edit := amend.All(amend.Adding(r.Dirs, newHosts...), amend.StandingIn(old.Profile, secret))
	next, err := amend.Preview(r.Dirs, old, edit)
	if err != nil {
		return err
	}
	if !r.differs(old, next) {
		r.Screen.Say(term.Plain, "There is nothing to add.")
		return nil
	}
	r.Screen.Say(term.Bold, fmt.Sprintf("This gives %q a stand-in for %s.", name, secret.Variable))
	r.Screen.Gap()
	r.showChange(old, next)
	if err := r.Confirm("Allow this?"); err != nil {
		return err
	}
	effect := "A running server is restarted at its next call."
	if next.Profile.Secrets[secret.Variable].FromClient() {
		effect += fmt.Sprintf(" The real value is %s in its entry in the client: set it there.", secret.Variable)
	}
	return r.commit(old, next, edit, effect)
}

// planToWiden is approvedPlan for a server whose access the user may add to.
func (r Review) planToWiden(name string) (*plan.Plan, error) {
	if err := r.checkNotVetted(name, "what it can reach"); err != nil {
		return nil, err
	}
	return r.approvedPlan(name)
}

// approvedPlan returns the approval of a server that still has its profile.
func (r Review) approvedPlan(name string) (*plan.Plan, error) {
	if _, err := profiles.Load(r.Dirs.Profiles(), name); err != nil {
		return nil, err
	}
	return plan.Recorded(r.Dirs, name)
}

// adviser judges suggestions by what a launch would reach, whichever project it is for.
func (r Review) adviser(approved *plan.Plan) (denials.Adviser, error) {
	files, err := approved.Access(r.Dirs, plan.Place{})
	if err != nil {
		return denials.Adviser{}, err
	}
	files.Shield(r.Dirs.Found(approved.Name)).Close() // what it covers is not granted yet
	return denials.Adviser{Profile: approved.Profile, Reach: files.Reach, PrivateHome: r.Dirs.PrivateHome(approved.Name)}, nil
}

func (r Review) warnOfPrivateCopies(adviser denials.Adviser, additions []audit.Allowance) {
	for _, a := range additions {
		if a.IsPath() && adviser.HasPrivateCopy(a.Value) {
			warn(r.Screen, fmt.Sprintf("The server has its own %s in its private home, and will see yours in place of that.",
				r.Dirs.Abbreviate(a.Value)))
		}
	}
}

// commit stores an edit that the user has seen, and says what comes of it.
func (r Review) commit(old, next *plan.Plan, edit amend.Edit, effect string) error {
	if err := amend.Commit(r.Dirs, old, next, edit, r.how()); err != nil {
		return err
	}
	r.Screen.Gap()
	r.Screen.Say(term.Green, fmt.Sprintf("Saved in %s, and approved.", r.Dirs.Abbreviate(r.Dirs.Profile(old.Name))))
	r.Screen.Say(term.Plain, effect)
	if _, err := plan.Current(r.Dirs, old.Name); err != nil {
		r.Screen.Say(term.Yellow, fmt.Sprintf("The profile has other edits, which are not approved. "+
			"It will not start again until you run `corral approve %s`.", old.Name))
	}
	return nil
}
