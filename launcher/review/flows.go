package review

import (
	"fmt"
	"slices"

	"corral/launcher/amend"
	"corral/launcher/audit"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// This file has what the screens say of flows: text that one server returned, in a call to another.

func (s *sheet) flows() {
	flows := s.plan.Profile.Flows
	for _, source := range flows.AllowFrom {
		s.add("Flows", fmt.Sprintf("text from %q passes without a question", source))
	}
	for _, source := range flows.AskFrom {
		s.add("Flows", fmt.Sprintf("text from %q passes only if you agree", source))
	}
}

// flowRisks tells of both ends: a profile may name a source before a server of that name is approved.
func flowRisks(p *plan.Plan, others []*plan.Plan) (risks []string) {
	for _, source := range p.Profile.Flows.AllowFrom {
		risks = append(risks, flowRisk(source, p.Name))
	}
	for _, source := range p.Profile.Flows.AskFrom {
		if !slices.ContainsFunc(others, func(other *plan.Plan) bool { return other.Name == source }) {
			risks = append(risks, fmt.Sprintf("flows.ask_from names %q, and no other server of that name is approved. "+
				"If that is a slip, you will not be asked.", source))
		}
	}
	for _, other := range others {
		if other.Profile.AllowsFlow(p.Name) {
			risks = append(risks, flowRisk(p.Name, other.Name))
		}
	}
	return risks
}

func flowRisk(source, receiver string) string {
	return fmt.Sprintf("Any text that %q returned may go to %q without a question, in that direction only. "+
		"%q can send it on to any host that it reaches.", source, receiver, receiver)
}

// warnOfFlows says what each flow among the additions means.
func (r Review) warnOfFlows(receiver string, additions []audit.Allowance) {
	for _, a := range additions {
		if a.IsFlow() {
			warn(r.Screen, flowRisk(a.Value, receiver))
		}
	}
}

// checkSources refuses a flow from a name that is no other server's. Whatever took that name later would have the grant.
func (r Review) checkSources(receiver string, allowances ...audit.Allowance) error {
	for _, a := range allowances {
		switch {
		case !a.IsFlow():
		case a.Value == receiver:
			return hint.Errorf("%q cannot be its own source: a flow is from one server to another", receiver).
				Hint("give --flow-from the server that returned the text")
		case !slices.Contains(r.Dirs.Names(), a.Value):
			return hint.Errorf("there is no server %q for text to come from", a.Value).Hint("`corral list` shows the names")
		}
	}
	return nil
}

// checkDeniedSources is checkSources, but a source that the profile allows can be denied after its server has gone.
func (r Review) checkDeniedSources(approved *plan.Plan, unwanted []audit.Allowance) error {
	isAllowed := func(a audit.Allowance) bool { return approved.Profile.AllowsFlow(a.Value) }
	return r.checkSources(approved.Name, slices.DeleteFunc(slices.Clone(unwanted), isAllowed)...)
}

// ForgetSource ends the flows that were allowed from a server that has been removed, and says so.
func (r Review) ForgetSource(source string) error {
	changed, err := amend.ForgetSource(r.Dirs, source, r.how())
	for _, receiver := range changed {
		r.Screen.Say(term.Plain, fmt.Sprintf("Took %q out of flows.allow_from of %q.", source, receiver))
	}
	return err
}
