package wrap

import (
	"fmt"
	"slices"

	"corral/launcher/pins"
	"corral/launcher/review"
	"corral/launcher/term"
)

// A docket is what one server puts before the user after its trial start, each thing with its line of the checklist.
type docket struct {
	*enrolment
	pending  *review.Pending // nil if the trial start failed
	plain    *term.Choice    // for all the definitions that are not flagged; nil if there are none
	flagged  []*item[pins.Definition]
	proposed []*item[need] // those that no earlier review offered
	secrets  *item[string] // the names of those that a failed trial start did without; nil if none
}

// An item is something that the user may tick.
type item[T any] struct {
	value T
	line  term.Choice
}

func ticked[T any](items []*item[T]) (values []T) {
	for _, it := range items {
		if it.line.Ticked {
			values = append(values, it.value)
		}
	}
	return values
}

func (w Wrapper) docketsOf(servers []*enrolment) (dockets []*docket) {
	var surveys []*review.Survey
	for _, s := range servers {
		surveys = append(surveys, s.survey)
	}
	for _, s := range servers {
		d := &docket{enrolment: s}
		if s.err == nil {
			d.pending, s.err = w.Pending(s.survey, surveys...)
		} else {
			d.addSecrets(namesIn(w.withheld(s)))
		}
		if d.pending != nil {
			d.addDefinitions()
		}
		d.addNeeds()
		dockets = append(dockets, d)
	}
	return dockets
}

// addSecrets never ticks its line, since any server can fail on purpose.
func (d *docket) addSecrets(names string) {
	if names != "" {
		text := fmt.Sprintf("%s: try again with your real %s (it did not start with dummies)", d.name, names)
		d.secrets = &item[string]{value: names, line: term.Choice{Text: text}}
	}
}

// addDefinitions gives each flagged definition an unticked line, so that neither a plain yes nor --yes approves it.
func (d *docket) addDefinitions() {
	flagged := d.pending.Flagged()
	if plain := d.pending.Unflagged(); len(plain) > 0 {
		text := fmt.Sprintf("%s of %s", term.Count(len(plain), "definition"), d.name)
		if len(flagged) > 0 {
			text += fmt.Sprintf(", and not the %d flagged", len(flagged))
		}
		d.plain = &term.Choice{Text: text, Ticked: true}
	}
	forms := map[pins.ID]int{}
	for _, definition := range flagged {
		text := fmt.Sprintf("%s: FLAGGED %s", d.name, definition.Title())
		forms[definition.ID()]++
		if nth := forms[definition.ID()]; nth > 1 {
			text += fmt.Sprintf(" (flagged form %d of that name)", nth)
		}
		d.flagged = append(d.flagged, &item[pins.Definition]{value: definition, line: term.Choice{Text: text}})
	}
}

func (d *docket) addNeeds() {
	earlier := d.offered
	for _, n := range d.needs {
		if slices.ContainsFunc(earlier, func(old need) bool { return old.Label == n.Label }) {
			continue
		}
		if why := d.whyNoTick(n); n.Selected && why != "" {
			n.Selected = false
			n.Why += "; not ticked, since " + why
		}
		text := fmt.Sprintf("%s: %s (%s)", d.name, n.Label, n.Why)
		d.proposed = append(d.proposed, &item[need]{value: n, line: term.Choice{Text: text, Ticked: n.Selected}})
		d.offered = append(d.offered, n)
	}
	d.needs = nil
}

// whyNoTick says why a need does not come ticked, or returns "". A package
// chooses the hosts that seem to be its own, and could send there whatever it gets hold of.
func (d *docket) whyNoTick(n need) string {
	switch {
	case !d.fresh:
		return "its profile exists already"
	case n.Allowance.Key == keyBrowser: // it opens no way out
		return ""
	case readsBeyondItsScript(d.plan):
		return "it can read files of yours"
	case len(d.flagged) > 0:
		return "it has a flagged definition"
	case n.Allowance.Key == keyCopy && d.refusedData:
		return "its old data was left unticked"
	}
	return ""
}

// lines returns the docket's part of the checklist.
func (d *docket) lines() (lines []*term.Choice) {
	if d.plain != nil {
		lines = append(lines, d.plain)
	}
	for _, it := range d.flagged {
		lines = append(lines, &it.line)
	}
	if d.secrets != nil {
		lines = append(lines, &d.secrets.line)
	}
	for _, it := range d.proposed {
		lines = append(lines, &it.line)
	}
	return lines
}

// needsYes reports whether a no to the review stops the server. One that was approved before only goes without the offers.
func (d *docket) needsYes() bool {
	hasDefinitions := d.plain != nil || len(d.flagged) > 0
	isNewWithOffers := d.fresh && len(d.proposed) > 0
	return hasDefinitions || isNewWithOffers
}
