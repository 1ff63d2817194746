package wrap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/launcher/credential"
	"corral/launcher/local"
	"corral/launcher/plan"
	"corral/launcher/term"
)

// try makes the servers' trial starts side by side. A foreign server gets a dummy for each of
// the user's secrets. It gets the real ones only if it fails without, and the user says yes in person.
func (w Wrapper) try(servers []*enrolment) {
	w.sideBySide("Starting", servers, w.tryOne)
	var again []*enrolment
	for _, s := range servers {
		if s.err != nil && w.mayHaveSecrets(s) {
			again = append(again, s)
		}
	}
	w.sideBySide("Starting", again, w.tryOne)
}

func (w Wrapper) tryOne(s *enrolment, screen *term.Screen) (done string) {
	r := w.reviewFor(s)
	if secrets := w.withheld(s); len(secrets) > 0 {
		screen.Item(term.Plain, "  | ", fmt.Sprintf("Its trial start got a dummy in place of your %s.", namesIn(secrets)))
		r.Lookup = withDummies(r.Lookup, secrets, s.lead())
	}
	s.survey, s.err = r.Survey(s.plan)
	needs := w.needsOf(s.lead(), s.plan) // it also notes what the server lacks, for the table
	if s.open {
		s.needs = needs
	}
	return "answered"
}

// withheld returns the secrets that a server's trial start must do without.
func (w Wrapper) withheld(s *enrolment) map[string]string {
	secrets := secretsTaken(w.reviewFor(s).Lookup, s.plan, s.lead())
	if !s.lead().foreign || namesIn(secrets) == s.entrusted {
		return nil
	}
	return secrets
}

// mayHaveSecrets asks whether a server that failed with dummies may be tried with the real values.
func (w Wrapper) mayHaveSecrets(s *enrolment) bool {
	secrets := w.withheld(s)
	if len(secrets) == 0 {
		return false
	}
	heading(w.Screen, s.name)
	s.survey.ShowLastLines(w.Screen)
	w.Screen.Problem("It did not start with dummies", s.err)
	if w.Screen.Yes { // any server can fail on purpose
		const advice = "--yes does not give a project's server your real %s. To try with that, wrap it in a terminal without --yes."
		w.Screen.Say(term.Yellow, fmt.Sprintf(advice, namesIn(secrets)))
		return false
	}
	if w.Confirm(fmt.Sprintf("Try again with your real %s?", namesIn(secrets))) != nil {
		return false
	}
	s.entrusted = namesIn(secrets)
	return true
}

func namesIn(secrets map[string]string) string {
	return strings.Join(slices.Sorted(maps.Keys(secrets)), ", ")
}

// withDummies hides each secret, under its own name and inside the values of the entry.
func withDummies(lookup plan.Lookup, secrets map[string]string, d *draft) plan.Lookup {
	return func(name string) (string, bool) {
		value, set := lookup(name)
		_, fromEntry := d.values[name]
		for variable, real := range secrets {
			if fromEntry || variable == name {
				value = strings.ReplaceAll(value, real, local.Dummy)
			}
		}
		return value, set
	}
}

// secretsTaken returns those of the user's variables that would reach the server and look like credentials.
func secretsTaken(lookup plan.Lookup, resolved *plan.Plan, d *draft) map[string]string {
	taken := maps.Clone(d.taken)
	for _, name := range slices.Concat(resolved.Profile.Env.Pass, resolved.Profile.SecretNames(), resolved.Profile.Variables()) {
		if _, fromEntry := d.values[name]; !fromEntry {
			taken[name] = lookup.Get(name)
		}
	}
	maps.DeleteFunc(taken, func(name, value string) bool {
		const shortest = 6 // a shorter value is a switch, and would be found inside other values
		looksSecret := credential.Named(name) || credential.InWord("", value)
		return len(value) < shortest || !looksSecret
	})
	return taken
}
