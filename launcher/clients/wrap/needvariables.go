package wrap

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"corral/launcher/access"
	"corral/launcher/audit"
	"corral/launcher/clues"
	"corral/launcher/credential"
	"corral/launcher/plan"
)

const mostVariableOffers = 6

// variableNeeds offers the variables that are only exported in the user's shell. A bare server inherits those from its client.
func (w Wrapper) variableNeeds(d *draft, resolved *plan.Plan, report clues.Report) (needs []need) {
	profile := resolved.Profile
	given := slices.Concat(profile.Env.Pass, profile.SecretNames(), slices.Collect(maps.Keys(profile.Env.Set)))
	hasCredential := len(entryCredentials(d)) > 0
	for _, name := range variablesOfInterest(report) {
		if len(needs) == mostVariableOffers || w.Lookup.Get(name) == "" || slices.Contains(given, name) || access.LoadsCode(name) {
			continue
		}
		n := need{
			Allowance: audit.Allowance{Key: keyPass, Value: name},
			Label:     "get your " + name,
			Why:       "it is set in your shell, and not in the entry",
		}
		if credential.Named(name) && report.Service.NamedIn(name) && !hasCredential {
			what := name + ", which is only set in your shell"
			d.lacks = append(d.lacks, lack{what: what, metBy: []audit.Allowance{n.Allowance}})
			hasCredential = true // one may be enough
		}
		needs = append(needs, n)
	}
	return needs
}

// variablesOfInterest returns the exported variables that begin with the service's name, since code may put a
// name together, and then those that the code reads, if they are credentials or the service's.
func variablesOfInterest(report clues.Report) (names []string) {
	valid := regexp.MustCompile(`^[A-Z0-9]+_\w+$`)
	for _, assignment := range slices.Sorted(slices.Values(os.Environ())) {
		name, _, _ := strings.Cut(assignment, "=")
		prefix, _, _ := strings.Cut(name, "_")
		if valid.MatchString(name) && report.Service.NamedIn(prefix) {
			names = append(names, name)
		}
	}
	for _, name := range report.Variables {
		matters := credential.Named(name) || report.Service.NamedIn(name)
		if matters && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
