package wrap

import (
	"corral/launcher/audit"
	"corral/launcher/plan"
)

// A need is something that a server seems to want, and that its entry does not show.
type need struct {
	Allowance  audit.Allowance
	Label, Why string // they hold the server's words, and are text
	Selected   bool
}

// needsOf returns what to offer a server after its install and a trial start. It prints nothing.
func (w Wrapper) needsOf(d *draft, resolved *plan.Plan) []need { return nil }

// grantNeeds adds the chosen needs to the profile, approves just that, and returns the new plan.
func (w Wrapper) grantNeeds(d *draft, resolved *plan.Plan, chosen []need) (*plan.Plan, error) {
	return resolved, nil
}

// sureToFail says what a server still needs, or returns "".
func sureToFail(d *draft, resolved *plan.Plan) string { return "" }
