package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/launcher/term"
)

// differs reports whether approving next would change what old allows.
func (r Review) differs(old, next *plan.Plan) bool {
	if old.Profile.Canonical() != next.Profile.Canonical() {
		return true
	}
	return !slices.Equal(allRowsOf(old, r.Dirs), allRowsOf(next, r.Dirs))
}

// allRowsOf adds what is too fine for a first screen. A change of it is shown like any other.
func allRowsOf(p *plan.Plan, dirs state.Dirs) []row {
	rows := rowsOf(p, dirs)
	if p.Release != nil { // a record lists no dependencies: a plan keeps its release only while they stay the same
		rows = slices.DeleteFunc(rows, func(r row) bool { return r.label == dependsOn })
	}
	if !p.Profile.IsRemote() {
		rows = append(rows, row{"Runs", dirs.Abbreviate(p.Program)}, row{"Own PATH", strings.Join(p.Path, ":")})
	}
	for _, link := range p.Links {
		rows = append(rows, row{"Link", dirs.Abbreviate(link.Path) + " -> " + link.Target})
	}
	for _, name := range p.Profile.SecretNames() {
		if path := p.SecretPrograms[name].Path; len(path) > 0 {
			rows = append(rows, row{"Secrets", name + ": its command's PATH starts with " + strings.Join(path, ":")})
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(p.CA)) {
		rows = append(rows, row{"CA file", variable + "=" + p.CA[variable]})
	}
	if !p.Profile.HasNetwork() {
		return rows
	}
	for _, variable := range slices.Sorted(maps.Keys(p.Proxy)) {
		// The value may hold a password.
		rows = append(rows, row{"Proxy", fmt.Sprintf("%s has the fingerprint %.4x", variable, fingerprint(p.Proxy[variable]))})
	}
	return rows
}

// showChange prints the whole command, and what differs from old.
func (r Review) showChange(old, next *plan.Plan) {
	before, after := allRowsOf(old, r.Dirs), allRowsOf(next, r.Dirs)
	if before[0] == after[0] { // a command that has changed is among the differences
		printRows(r.Screen, term.Bold, unchanged, after[:1])
	}
	printRows(r.Screen, term.Yellow, "-", term.Without(before, after))
	printRows(r.Screen, term.Green, "+", term.Without(after, before))
}

// showPackage prints what an install added to the plan that the user saw.
func (r Review) showPackage(seen, installed *plan.Plan) {
	known := slices.DeleteFunc(rowsOf(seen, r.Dirs), func(r row) bool { return r.label == deprecated })
	printRows(r.Screen, term.Plain, unchanged, term.Without(rowsOf(installed, r.Dirs), known))
}

// showAddition prints what wider allows beyond old, and the risks that come with that.
func (r Review) showAddition(old, wider *plan.Plan) {
	printRows(r.Screen, term.Green, "+", term.Without(rowsOf(wider, r.Dirs), rowsOf(old, r.Dirs)))
	for _, risk := range term.Without(risksOf(wider, r.Dirs), risksOf(old, r.Dirs)) {
		warn(r.Screen, risk)
	}
}

// ShowNewRisks prints the risks that wider has beyond old, each with the server's name.
func (r Review) ShowNewRisks(old, wider *plan.Plan) {
	for _, risk := range term.Without(risksOf(wider, r.Dirs), risksOf(old, r.Dirs)) {
		warn(r.Screen, wider.Name+": "+risk)
	}
}
