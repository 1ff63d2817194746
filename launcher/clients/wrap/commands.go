package wrap

import (
	"fmt"
	"slices"

	"corral/launcher/plan"
	"corral/launcher/review"
	"corral/launcher/term"
)

// askToRun is the first of a batch's two questions. It shows every command, whole, before any has run.
func (w Wrapper) askToRun(b *batch) {
	var plans []*plan.Plan
	for _, s := range b.servers {
		plans = append(plans, s.plan)
	}
	var copies []*term.Choice
	for _, s := range b.servers {
		if !s.profile.IsRemote() {
			w.findKeepsakes(s)
		}
		w.showCommand(s, plans)
		copies = append(copies, s.keepsakeLines()...)
	}
	if !slices.ContainsFunc(b.applicants, w.needsYes) {
		w.askToCopy(copies)
		return
	}
	w.ShowCommonRisk(plans)
	w.Screen.Gap()
	what := w.sayWhatYesAllows(plans)

	var commands []*term.Choice
	for _, a := range b.applicants {
		line := &term.Choice{Text: w.title(a.file, a.entry), Ticked: a.draft.reservation == ""}
		if !line.Ticked {
			line.Text += ": " + a.draft.reservation
		}
		commands = append(commands, line)
	}
	lines := slices.Concat(commands, copies)
	var err error
	if len(lines) == 1 {
		err = w.Confirm("Approve this " + what + " and its access?")
		lines[0].Ticked = true // the question was about it alone
	} else {
		err = w.confirmTicked("Approve the ticked "+what+"s and their access?", lines)
	}
	for i, a := range b.applicants {
		if err != nil {
			a.leaveOut(err)
		} else if !commands[i].Ticked {
			a.leaveOut(review.ErrDeclined)
		}
	}
}

// sayWhatYesAllows returns the word for what the question is about.
func (w Wrapper) sayWhatYesAllows(plans []*plan.Plan) (what string) {
	isRemote := func(p *plan.Plan) bool { return p.Profile.IsRemote() }
	isLocal := func(p *plan.Plan) bool { return !isRemote(p) }
	if slices.ContainsFunc(plans, isLocal) {
		w.Screen.Say(term.Bold, "A yes lets each command above run code on your machine.")
		w.Screen.Say(term.Plain, "That may be dangerous. It can reach what is listed for it and the system's programs, and nothing else.")
	}
	if !slices.ContainsFunc(plans, isRemote) {
		return "command"
	}
	w.Screen.Say(term.Bold, "A yes lets corral contact each URL above, with its headers.")
	return "server"
}

// askToCopy takes the first question's place when every command is approved already. They go on after a no.
func (w Wrapper) askToCopy(copies []*term.Choice) {
	if len(copies) > 0 && w.confirmTicked("Copy what is ticked?", copies) != nil {
		untick(copies)
	}
}

func untick(lines []*term.Choice) {
	for _, line := range lines {
		line.Ticked = false
	}
}

// confirmTicked asks about a checklist, leaves the user's ticks in its lines, and makes an error of any answer but yes.
func (w Wrapper) confirmTicked(question string, lines []*term.Choice) error {
	var choices []term.Choice
	for _, line := range lines {
		choices = append(choices, *line)
	}
	yes, err := w.Screen.Choose(question, choices)
	for i, line := range lines {
		*line = choices[i]
	}
	if err == nil && !yes {
		return review.ErrDeclined
	}
	return err
}

// leaveOut takes an entry from its server, which stops if it has no other.
func (a *applicant) leaveOut(why error) {
	a.err = why
	s := a.server
	s.entries = slices.DeleteFunc(s.entries, func(other *applicant) bool { return other == a })
	if len(s.entries) == 0 {
		s.err = why
	}
}

func (w Wrapper) needsYes(a *applicant) bool {
	return !a.server.application.Approved || w.borrows(a) || a.scope != nil || a.draft.reservation != ""
}

// borrows reports whether a foreign entry would run a profile that was approved without it.
func (w Wrapper) borrows(a *applicant) bool {
	return a.inConfig() && !a.server.application.IsNew() && w.checkBound(a.file, a.entry, a.server.name) != nil
}

// showCommand prints a server's command and access, and then what each of its entries decides besides.
func (w Wrapper) showCommand(s *enrolment, beside []*plan.Plan) {
	heading(w.Screen, s.name)
	borrowed := slices.ContainsFunc(s.entries, w.borrows)
	if !s.application.Approved || !borrowed {
		w.ShowApplication(s.application, beside)
	}
	if borrowed {
		w.ShowWhole(s.application, beside)
	}
	if s.fresh { // what goes with a profile happens once, when it is shown
		w.showNotes(s.proposed)
	}
	for _, a := range s.entries {
		if !a.inConfig() {
			continue
		}
		w.Screen.Item(term.Plain, "  Entry      ", w.title(a.file, a.entry))
		if w.borrows(a) {
			const warning = "It would run your profile %q, which is not approved for this project as the entry stands."
			w.Screen.Item(term.Red, "  ! ", fmt.Sprintf(warning, s.name))
		}
		w.showInheritedPrefix(s.profile)
		w.showClauses(a.file, a.entry)
		w.showReservation(a.draft)
		if a.scope != nil {
			w.showOverride(a.file, a.entry, *a.scope)
		}
	}
	w.showKeepsakes(s)
}

func (w Wrapper) showNotes(d *draft) {
	for _, note := range d.Notes {
		w.Screen.Item(term.Plain, "note: ", note)
	}
}
