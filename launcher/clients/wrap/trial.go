package wrap

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/launcher/credential"
	"corral/launcher/local"
	"corral/launcher/plan"
	"corral/launcher/review"
	"corral/launcher/term"
)

// tryWithoutSecrets reviews a foreign server's definitions with a dummy for each of the
// user's secrets. It gets the real ones only if it fails without, and the user says yes.
func tryWithoutSecrets(r review.Review, resolved *plan.Plan, d *draft) error {
	secrets := secretsTaken(r.Lookup, resolved, d)
	if len(secrets) == 0 {
		return r.Definitions(resolved)
	}
	names := strings.Join(slices.Sorted(maps.Keys(secrets)), ", ")
	r.Screen.Say(term.Plain, fmt.Sprintf("Its trial start gets a dummy in place of your %s.", names))
	sparing := r
	sparing.Lookup = func(name string) (string, bool) {
		value, set := r.Lookup(name)
		_, fromEntry := d.values[name]
		for variable, real := range secrets {
			if fromEntry || variable == name {
				value = strings.ReplaceAll(value, real, local.Dummy)
			}
		}
		return value, set
	}
	err := sparing.Definitions(resolved)
	if err == nil || errors.Is(err, review.ErrDeclined) || errors.Is(err, term.ErrNoTerminal) {
		return err
	}
	r.Screen.Problem("It did not start with dummies", err)
	if err := r.Confirm(fmt.Sprintf("Try again with your real %s?", names)); err != nil {
		return err
	}
	return r.Definitions(resolved)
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
