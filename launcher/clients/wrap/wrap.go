package wrap

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/policy"
	"corral/launcher/review"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// Wrap confines every server in the named configs, or in all that it finds.
func (w Wrapper) Wrap(paths []string, dryRun bool) error {
	files, err := w.filesOr(paths, w.nearFiles)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		w.Screen.Say(term.Plain, "No client's config was found. Name one: corral wrap FILE")
		return nil
	}
	run := wrapRun{named: len(paths) > 0, dry: dryRun, unattended: w.Screen.Yes}
	run.policy, err = policy.Load()
	if err != nil {
		return err
	}
	var unusable []error
	run.vetted, unusable = review.AllVetted()
	for _, err := range unusable {
		w.Screen.Problem("A vetted server cannot be used", err)
	}
	if dryRun {
		w.Screen.Yes = true // so that no value is asked for
	}
	b := &batch{}
	defer b.release()
	table := &outcomes{tally: tally{screen: w.Screen}}
	if !dryRun {
		w.noteTenures(files...)
	}
	var overrides []personal
	w.everyEntry(files, &table.tally, func(f clients.File, e clients.Entry) {
		if overriddenFile(f, e) != "" {
			overrides = append(overrides, personal{f, e})
			return
		}
		w.visit(f, e, run, b, table)
	})

	w.enrol(b)
	for _, a := range b.applicants {
		if a.failure() == nil {
			a.err = w.pointAtCorral(a)
		}
		table.addApplicant(w.title(a.file, a.entry), a, w.bypass(a.file))
	}
	for _, own := range overrides { // last, since the batch may have replaced them
		w.visitOverride(own, run, b, table)
	}
	w.dropUnused(b)
	w.showFailures(b)
	w.partClashesIn(files, dryRun)
	table.print(dryRun)
	return table.err("wrapped")
}

// visit puts one entry in the batch, mends it, or notes why it does neither.
func (w Wrapper) visit(f clients.File, e clients.Entry, run wrapRun, b *batch, table *outcomes) {
	title := w.title(f, e)
	scope, settled := w.routeOverride(f, e, run)
	switch {
	case settled != nil:
		table.add(*settled)
		return
	case profileOf(e) != "":
		w.visitWrapped(f, e, run, table)
		return
	case scope == nil:
		if why := cmp.Or(w.obstacle(f, e), w.uneditable(f, run)); why != "" {
			table.add(outcome{status: leftAlone, title: title, detail: why})
			return
		}
	}
	v, err := w.vettedFor(f, e, run.vetted)
	if err != nil {
		table.addFailure(title, e, err)
		return
	}
	if v == nil && run.policy.OnlyVetted {
		err := errNotVetted(run.policy)
		table.add(outcome{status: leftAlone, title: title, detail: err.Error(), advice: hint.Of(err)})
		return
	}
	d, err := w.draftFor(f, e, v, run)
	if err != nil {
		table.addFailure(title, e, err)
		return
	}
	if run.dry {
		heading(w.Screen, title)
		w.showClauses(f, e)
		w.showReservation(d)
		if scope != nil {
			w.showOverride(f, e, *scope)
		}
		w.showDraft(w.nameFor(e.Name, d, nil), d)
		table.add(outcome{status: planned, title: title})
		return
	}
	a := &applicant{file: f, entry: e, draft: d, project: e.Project, scope: scope}
	if v != nil {
		w.visitVetted(a, b, table)
		return
	}
	if err := w.apply(b, a); err != nil {
		table.addFailure(title, e, err)
	}
}

func (w Wrapper) visitWrapped(f clients.File, e clients.Entry, run wrapRun, table *outcomes) {
	title := w.title(f, e)
	renewed := false
	if !e.Disabled && !run.dry && w.foldersOf(f, e) == w.Dirs {
		var err error
		renewed, err = w.renewVetted(f, e, run.vetted)
		if err != nil {
			table.addError(title, err)
			return
		}
	}
	if e.Disabled || w.faultOf(f, e) == nil {
		detail := "it is wrapped already"
		if renewed {
			detail += ", and runs the vetted server as its file stands now"
		}
		if s := w.entryState(f, e, profileStates{}); s.State == Unapproved {
			detail = "it is wrapped, but " + s.Note
		}
		table.add(outcome{status: asBefore, title: title, detail: detail, advice: w.vettedInstead(f, e, run.vetted)})
		return
	}
	heading(w.Screen, title)
	err := w.mend(f, e, run)
	switch {
	case err != nil:
		table.addError(title, err)
	case run.dry:
		table.add(outcome{status: planned, title: title})
	default:
		table.add(outcome{status: ready, title: title})
	}
}

// visitOverride mends an override, or offers to take out one whose project's entry is gone.
func (w Wrapper) visitOverride(own personal, run wrapRun, b *batch, table *outcomes) {
	f, e := own.file, own.entry
	title := w.title(f, e)
	replaces := func(a *applicant) bool {
		return a.scope != nil && a.scope.Project == e.Project && a.entry.Name == e.Name
	}
	if slices.ContainsFunc(b.applicants, replaces) {
		return
	}
	stale := w.checkOverride(f, e)
	switch {
	case stale == nil:
		w.visitWrapped(f, e, run, table)
	case run.dry || !w.isOrphan(f, e):
		table.add(outcome{status: leftAlone, title: title, detail: stale.Error(), advice: hint.Of(stale)})
	default:
		heading(w.Screen, title)
		w.Screen.Say(term.Yellow, stale.Error()+".")
		err := w.Confirm("Take the override out?")
		if err == nil {
			err = w.withdraw(f, e)
		}
		if err != nil {
			table.addError(title, err)
			return
		}
		table.add(outcome{status: leftAlone, title: title, detail: "the project's entry is gone, so its override was taken out"})
	}
}

func heading(s *term.Screen, title string) {
	s.Gap()
	s.Say(term.Bold, "== "+title)
}

// A wrapRun is how wrap was called.
type wrapRun struct {
	named      bool // with the files, which may then be ones that git tracks
	dry        bool
	unattended bool // with --yes

	policy policy.Policy
	vetted []*review.Vetted
}

// uneditable says why this run may not change the file, or returns "".
func (w Wrapper) uneditable(f clients.File, run wrapRun) string {
	if !run.named && w.tracked(f) {
		return "git tracks the file, and others may lack corral; " + sharedChoices(f)
	}
	if busy := f.Busy(w.Dirs.Home); busy != "" {
		return busy + "; quit it, and run this again"
	}
	return ""
}

// pointAtCorral rewrites the entry of a server that is approved and has answered.
func (w Wrapper) pointAtCorral(a *applicant) error {
	if a.scope != nil {
		return w.writeOverride(a)
	}
	return w.edit(a.file, func(config *clients.Config) error {
		if err := unchanged(config, a.entry); err != nil {
			return err
		}
		undo, err := config.Wrap(a.entry, a.draft.change)
		if err != nil {
			return err
		}
		return w.rememberWritten(a.server.name, config, a.entry, &undo)
	})
}

func unchanged(config *clients.Config, e clients.Entry) error {
	if !slices.ContainsFunc(config.Entries(), func(now clients.Entry) bool { return reflect.DeepEqual(now, e) }) {
		return hint.Errorf("the entry has changed meanwhile").Hint("run this again")
	}
	return nil
}

func (w Wrapper) showDraft(name string, d *draft) {
	w.showNotes(d)
	if d.vetted != nil {
		w.Screen.Say(term.Plain, "It is vetted in "+d.vetted.Path+".")
		for _, l := range d.lacks {
			w.Screen.Item(term.Yellow, "  ! ", "It would run without "+l.what)
		}
	}
	w.Screen.Say(term.Plain, fmt.Sprintf("It would run as `corral run %s`, with this profile:", name))
	for line := range strings.Lines(d.Profile.Canonical()) {
		w.Screen.Item(term.Plain, "    ", strings.TrimSuffix(line, "\n"))
	}
}
