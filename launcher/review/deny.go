package review

import (
	"corral/launcher/amend"
	"corral/launcher/audit"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// Deny takes grants back, and sees that they are not suggested again. It only narrows, and so asks nothing.
func (r Review) Deny(name string, unwanted []audit.Allowance) error {
	old, err := r.approvedPlan(name)
	if err != nil {
		return err
	}
	if err := checkDeniable(old, unwanted); err != nil {
		return err
	}
	if err := r.checkDeniedSources(old, unwanted); err != nil {
		return err
	}
	// All at once: a plan is refused while any grant of it has gone from the disk.
	var edits []amend.Edit
	for _, a := range unwanted {
		edits = append(edits, amend.Removing(r.Dirs, old, a), amend.Dismissing(r.Dirs, a))
	}
	next, err := amend.Preview(r.Dirs, old, amend.All(edits...))
	if err != nil {
		return err
	}
	for _, a := range unwanted {
		exception, err := r.exceptionFor(next, a)
		if err != nil {
			return err
		}
		edits = append(edits, exception)
		next, err = amend.Preview(r.Dirs, old, amend.All(edits...))
		if err != nil {
			return err
		}
	}
	before, after := rowsOf(old, r.Dirs), rowsOf(next, r.Dirs)
	printRows(r.Screen, term.Yellow, "-", term.Without(before, after))
	printRows(r.Screen, term.Green, "+", term.Without(after, before))
	effect := "corral will not suggest that or ask about it again."
	if old.Withdraws(next) != "" {
		effect += " A running server is stopped now, and starts again at its next call."
	}
	return r.commit(old, next, amend.All(edits...), effect)
}

// exceptionFor returns the edit that keeps a wider grant, which stays, from giving what is unwanted.
func (r Review) exceptionFor(rest *plan.Plan, unwanted audit.Allowance) (amend.Edit, error) {
	if unwanted.IsPort() || unwanted.IsFlow() {
		return amend.All(), nil
	}
	adviser, err := r.adviser(rest)
	if err != nil {
		return nil, err
	}
	if unwanted.IsHost() {
		if wider, found := amend.Overlapping(rest.Profile, unwanted.Value); found {
			return nil, hint.Errorf("%q stays reachable through %q, and a host pattern has no exceptions", unwanted.Value, wider).
				Hint("run `%s`, and allow the hosts that it needs", term.Command("corral", "deny", rest.Name, "--host", wider))
		}
		return amend.All(), nil
	}
	asWorkspace := audit.Allowance{Key: audit.AllowWorkspace, Value: unwanted.Value}
	if unwanted.Writes() {
		asWorkspace.Key = audit.AllowWorkspaceWrite
	}
	inWorkspace := adviser.Granted(asWorkspace)
	switch {
	case !inWorkspace && !adviser.Granted(unwanted):
		return amend.All(), nil
	case !unwanted.Writes():
		return amend.Hiding(r.Dirs, unwanted.Value), nil
	case !adviser.Granted(unwanted) || adviser.IsCredential(unwanted.Value):
		// Naming it in files.read would give it whichever project the client is in.
		return nil, hint.Errorf("%q stays writable through a wider grant", unwanted.Value).
			Hint("take that back, or hide the path with `%s`", term.Command("corral", "deny", rest.Name, "--read", unwanted.Value))
	}
	return amend.MakingReadOnly(r.Dirs, unwanted.Value), nil
}
