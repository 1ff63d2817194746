package adopt

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"corral/launcher"
	"corral/launcher/approval"
	"corral/launcher/display"
	"corral/launcher/secret"
)

// dummy is what the launcher gives a trial start in place of a value that it lacks.
const dummy = "corral-trial-dummy"

// tryWithoutSecrets reviews a foreign server's definitions with a dummy for each of the
// user's secrets. It gets the real ones only if it fails without, and the user says yes.
func tryWithoutSecrets(review launcher.Review, plan *approval.Plan, d *draft) error {
	secrets := secretsTaken(review.Lookup, plan, d)
	if len(secrets) == 0 {
		return review.Definitions(plan)
	}
	names := strings.Join(slices.Sorted(maps.Keys(secrets)), ", ")
	review.Screen.Say(display.Plain, fmt.Sprintf("Its trial start gets a dummy in place of your %s.", names))
	sparing := review
	sparing.Lookup = func(name string) (string, bool) {
		value, set := review.Lookup(name)
		_, fromEntry := d.values[name]
		for variable, real := range secrets {
			if fromEntry || variable == name {
				value = strings.ReplaceAll(value, real, dummy)
			}
		}
		return value, set
	}
	err := sparing.Definitions(plan)
	if err == nil || errors.Is(err, launcher.ErrDeclined) || errors.Is(err, display.ErrNoTerminal) {
		return err
	}
	review.Screen.Problem("It did not start with dummies", err)
	if err := review.Confirm(fmt.Sprintf("Try again with your real %s?", names)); err != nil {
		return err
	}
	return review.Definitions(plan)
}

// secretsTaken returns those of the user's variables that would reach the server and look like credentials.
func secretsTaken(lookup approval.Lookup, plan *approval.Plan, d *draft) map[string]string {
	taken := maps.Clone(d.taken)
	for _, name := range slices.Concat(plan.Profile.Env.Pass, plan.Profile.SecretNames(), plan.Profile.Variables()) {
		if _, fromEntry := d.values[name]; !fromEntry {
			taken[name] = lookup.Get(name)
		}
	}
	maps.DeleteFunc(taken, func(name, value string) bool {
		const shortest = 6 // a shorter value is a switch, and would be found inside other values
		credential := secret.Named(name) || secret.InWord("", value)
		return len(value) < shortest || !credential
	})
	return taken
}
