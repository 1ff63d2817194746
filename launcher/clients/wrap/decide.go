package wrap

import (
	"fmt"
	"slices"

	"corral/launcher/amend"
	"corral/launcher/pins"
	"corral/launcher/review"
	"corral/launcher/term"
)

// A docket is what one server puts before the user after its trial start.
type docket struct {
	*enrolment
	pending  *review.Pending // nil if the trial start failed
	proposed []need          // those that no earlier review offered
	choices  []term.Choice   // its lines of the checklist: the definitions, if it has any, and then the proposed needs
}

// decide is the second of a batch's two questions: what the servers would tell the model, and the
// access that they seem to need. It returns those that failed, have gained access, and deserve another try.
func (w Wrapper) decide(servers []*enrolment) (again []*enrolment) {
	dockets := w.docketsOf(servers)
	if err := w.Screen.Page(w.pagesOf(dockets)); err != nil {
		for _, d := range dockets {
			d.stop(err)
		}
		return nil
	}
	err := w.askAbout(dockets)
	for _, d := range dockets {
		switch {
		case err != nil && len(d.choices) > 0:
			d.stop(err)
		case d.hasDefinitions() && !d.choices[0].Ticked:
			d.stop(review.ErrDeclined)
		case d.pending != nil:
			d.err = w.accept(d)
		case len(d.chosen()) > 0:
			d.err = w.grant(d)
			if d.err == nil {
				again = append(again, d.enrolment)
			}
		}
	}
	return again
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
		}
		if d.hasDefinitions() {
			text := fmt.Sprintf("%s of %s", count(len(d.pending.Unflagged()), "definition"), s.name)
			if flagged := len(d.pending.Flagged()); flagged > 0 {
				text += fmt.Sprintf(", and not the %d flagged", flagged)
			}
			d.choices = append(d.choices, term.Choice{Text: text, Ticked: true})
		}
		for _, n := range s.needs {
			if slices.ContainsFunc(s.offered, func(old need) bool { return old.Label == n.Label }) {
				continue
			}
			if why := d.whyNoTicks(); n.Selected && why != "" {
				n.Selected = false
				n.Why += "; not ticked, since " + why
			}
			d.proposed = append(d.proposed, n)
			d.choices = append(d.choices, term.Choice{Text: fmt.Sprintf("%s: %s (%s)", s.name, n.Label, n.Why), Ticked: n.Selected})
		}
		s.offered = append(s.offered, d.proposed...)
		s.needs = nil
		dockets = append(dockets, d)
	}
	return dockets
}

// whyNoTicks says why no access comes ticked for a server, or returns "". A package
// chooses the hosts that seem to be its own, and could send there whatever it gets hold of.
func (d *docket) whyNoTicks() string {
	switch {
	case !d.fresh:
		return "its profile exists already"
	case readsBeyondItsScript(d.plan):
		return "it can read files of yours"
	case d.pending != nil && len(d.pending.Flagged()) > 0:
		return "it has a flagged definition"
	}
	return ""
}

func (d *docket) hasDefinitions() bool { return d.pending != nil && len(d.pending.Unflagged()) > 0 }

// chosen returns the needs that are ticked.
func (d *docket) chosen() (needs []need) {
	for i, choice := range d.choices[len(d.choices)-len(d.proposed):] {
		if choice.Ticked {
			needs = append(needs, d.proposed[i])
		}
	}
	return needs
}

// stop ends an enrolment. An earlier failure says more, so it stays.
func (s *enrolment) stop(why error) {
	if s.err == nil {
		s.err = why
	}
}

// pagesOf lays out the review: all that is flagged, then the other definitions, then why a server
// that asks for more failed, and last the risks of what is proposed.
func (w Wrapper) pagesOf(dockets []*docket) *term.Aside {
	body := w.Screen.Aside()
	section := func(title string, show func(*term.Screen)) {
		part := w.Screen.Aside()
		show(part.Screen)
		if !part.Empty() {
			heading(body.Screen, title)
			body.Append(part)
		}
	}
	answered := slices.DeleteFunc(slices.Clone(dockets), func(d *docket) bool { return d.pending == nil })
	for _, d := range answered {
		section(d.name+": flagged", d.pending.ShowFlagged)
	}
	for _, d := range answered {
		section(d.name, d.pending.ShowUnflagged)
	}
	pages := w.Screen.Aside()
	if !body.Empty() {
		pages.Gap()
		pages.Say(term.Bold, "This is what the model would be told. Read it as orders from a stranger.")
		pages.Append(body)
	}
	for _, d := range dockets {
		if d.pending == nil && len(d.proposed) > 0 {
			heading(pages.Screen, d.name)
			d.survey.ShowLastLines(pages.Screen)
			pages.Say(term.Red, fmt.Sprintf("It is tried again if you tick some access for it: %v.", d.err))
		}
	}
	for _, d := range dockets {
		w.showRisksOfNeeds(pages, d)
	}
	return pages
}

// showRisksOfNeeds warns of each proposed need, ticked or not, while the user can still refuse it.
func (w Wrapper) showRisksOfNeeds(pages *term.Aside, d *docket) {
	for _, n := range d.proposed {
		if n.Allowance.Key == keyCopy {
			continue
		}
		wider, err := amend.Preview(w.Dirs, d.plan, amend.Adding(w.Dirs, n.Allowance))
		if err != nil { // so will the grant fail
			continue
		}
		risks := w.Screen.Aside()
		r := w.reviewFor(d.enrolment)
		r.Screen = risks.Screen
		r.ShowNewRisks(d.plan, wider)
		if !risks.Empty() {
			pages.Gap()
			pages.Say(term.Bold, fmt.Sprintf("If %s may %s:", d.name, n.Label))
			pages.Append(risks)
		}
	}
}

// askAbout puts the dockets' choices in one checklist, and leaves the user's ticks in them.
func (w Wrapper) askAbout(dockets []*docket) error {
	var all []term.Choice
	proposesAccess := false
	for _, d := range dockets {
		all = append(all, d.choices...)
		proposesAccess = proposesAccess || len(d.proposed) > 0
	}
	switch {
	case len(all) == 0:
		return nil
	case len(all) == 1 && !proposesAccess:
		return w.Confirm(fmt.Sprintf("Approve %s?", all[0].Text))
	}
	err := w.confirmTicked("Approve what is ticked?", all)
	for _, d := range dockets {
		all = all[copy(d.choices, all):]
	}
	return err
}

// accept pins the definitions of a server that has answered, and grants what was ticked for it.
func (w Wrapper) accept(d *docket) error {
	vouched, err := w.askAboutFlagged(d)
	if err != nil {
		return err
	}
	// The grant comes first: a server that has pins is offered nothing more, even after a crash here.
	if err := w.grant(d); err != nil {
		return err
	}
	return w.Pin(d.survey, slices.Concat(d.pending.Unflagged(), vouched))
}

// askAboutFlagged asks about each flagged definition on its own. --yes answers none of these questions.
func (w Wrapper) askAboutFlagged(d *docket) (vouched []pins.Definition, err error) {
	for _, flagged := range d.pending.Flagged() {
		yes := false
		if !w.Screen.Yes {
			heading(w.Screen, d.name+": flagged")
			d.pending.Show(w.Screen, flagged) // the others have pushed it off the screen
			yes, err = w.Screen.Ask("Approve " + flagged.Title() + ", although it is flagged?")
		}
		if err != nil {
			return nil, err
		}
		if yes {
			vouched = append(vouched, flagged)
		} else {
			d.held++
		}
	}
	return vouched, nil
}

func (w Wrapper) grant(d *docket) error {
	chosen := d.chosen()
	if len(chosen) == 0 {
		return nil
	}
	w.Review = w.reviewFor(d.enrolment)
	wider, err := w.grantNeeds(d.lead(), d.plan, chosen)
	if err != nil {
		return err
	}
	d.plan = wider
	return nil
}
