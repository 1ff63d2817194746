package wrap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/launcher/plan"
)

// Warnings returns the dangers that lie in servers together, and in none alone.
func (w Wrapper) Warnings(servers []Server) (warnings []string) {
	plans := map[string]*plan.Plan{}
	byClient := map[string][]*plan.Plan{}
	for _, s := range servers {
		if s.State != Confined {
			continue
		}
		if plans[s.Profile] == nil {
			resolved, err := plan.Recorded(s.dirs, s.Profile)
			if err != nil {
				continue
			}
			plans[s.Profile] = resolved
		}
		if s.Client != "" && !slices.Contains(byClient[s.Client], plans[s.Profile]) {
			byClient[s.Client] = append(byClient[s.Client], plans[s.Profile])
		}
	}
	for _, client := range slices.Sorted(maps.Keys(byClient)) {
		warnings = append(warnings, leakWarnings(client, byClient[client])...)
	}
	return append(warnings, sharingWarnings(plans)...)
}

// leakWarnings names the servers of one client whose data the model could carry to one with open network.
func leakWarnings(client string, plans []*plan.Plan) (warnings []string) {
	for _, open := range plans {
		if !open.OpenNetwork() {
			continue
		}
		var private []string
		for _, p := range plans {
			if p != open && !zonesApart(p, open) && p.HasPrivateAccess() {
				private = append(private, p.Name)
			}
		}
		if len(private) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s loads %s, with private files or secrets, beside %s, with open network: "+
				"the model can be led to carry data from one to the other. %s To keep them apart, put them in different zones.",
				client, strings.Join(private, ", "), open.Name, flowCover(open)))
		}
	}
	return warnings
}

// flowCover says how far the check on flows covers a server with open network. A remote one is not asked about by default.
func flowCover(open *plan.Plan) string {
	if open.Profile.ReachesAnyHost() {
		return "You are asked about a copy, but not about a paraphrase."
	}
	return "A copy is only logged, unless flows.ask_from names its source, and a paraphrase is not noticed."
}

// sharingWarnings names the credentials that several profiles are given.
func sharingWarnings(plans map[string]*plan.Plan) (warnings []string) {
	holders := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(plans)) {
		for _, variable := range credentialsOf(plans[name]) {
			if !strings.HasPrefix(variable, remotePrefix) { // each entry has a value of its own for those
				holders[variable] = append(holders[variable], name)
			}
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(holders)) {
		if names := holders[variable]; len(names) > 1 {
			warnings = append(warnings, fmt.Sprintf("%s are all given %s: each can do whatever the others can. "+
				"Give each a credential of its own.", strings.Join(names, ", "), variable))
		}
	}
	return warnings
}

func credentialsOf(p *plan.Plan) []string {
	return append(p.Credentials(), p.Profile.SecretNames()...)
}
