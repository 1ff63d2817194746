package wrap

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// Wrap confines every local server in the named configs, or in all that it finds.
func (w Wrapper) Wrap(paths []string, dryRun bool) error {
	files, err := w.filesOr(paths, w.nearFiles)
	if err != nil {
		return err
	}
	if len(files) == 0 {
		w.Screen.Say(term.Plain, "No client's config was found. Name one: corral wrap FILE")
		return nil
	}
	if dryRun {
		w.Screen.Yes = true // so that no value is asked for
	}
	run := wrapRun{named: len(paths) > 0, dry: dryRun}
	b := &batch{}
	defer b.release()
	table := &outcomes{tally: tally{screen: w.Screen}}
	w.everyEntry(files, &table.tally, func(f clients.File, e clients.Entry) { w.visit(f, e, run, b, table) })

	w.enrol(b)
	for _, a := range b.applicants {
		if a.failure() == nil {
			a.err = w.pointAtCorral(a)
		}
		table.addApplicant(w.title(a.file, a.entry), a)
	}
	w.showFailures(b)
	table.print(dryRun)
	return table.err("wrapped")
}

// visit puts one entry in the batch, mends it, or notes why it does neither.
func (w Wrapper) visit(f clients.File, e clients.Entry, run wrapRun, b *batch, table *outcomes) {
	title := w.title(f, e)
	if profileOf(e) != "" {
		w.visitWrapped(f, e, run, table)
		return
	}
	if why := cmp.Or(w.obstacle(f, e), w.uneditable(f, run)); why != "" {
		table.add(outcome{status: leftAlone, title: title, detail: why})
		return
	}
	d, err := w.newDraft(f.Client, e)
	if err != nil {
		table.addError(title, err)
		return
	}
	d.foreign = w.foreign(f)
	d.ranBare = !d.foreign && e.Project == "" && !e.Disabled
	if run.dry {
		heading(w.Screen, title)
		w.showClauses(f, e)
		w.showDraft(w.nameFor(e.Name, d, nil), d)
		table.add(outcome{status: planned, title: title})
		return
	}
	if err := w.apply(b, &applicant{file: f, entry: e, draft: d, project: e.Project}); err != nil {
		table.addError(title, err)
	}
}

func (w Wrapper) visitWrapped(f clients.File, e clients.Entry, run wrapRun, table *outcomes) {
	title := w.title(f, e)
	if e.Disabled || w.faultOf(f, e) == nil {
		detail := "it is wrapped already"
		if s := w.entryState(f, e, profileStates{}); s.State == Unapproved {
			detail = "it is wrapped, but " + s.Note
		}
		table.add(outcome{status: asBefore, title: title, detail: detail})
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

func heading(s *term.Screen, title string) {
	s.Gap()
	s.Say(term.Bold, "== "+title)
}

// A wrapRun is how wrap was called.
type wrapRun struct {
	named bool // with the files, which may then be ones that git tracks
	dry   bool
}

// uneditable says why this run may not change the file, or returns "".
func (w Wrapper) uneditable(f clients.File, run wrapRun) string {
	if !run.named && w.tracked(f) {
		return "git tracks the file, and others may lack corral; to wrap it all the same: " + term.Command("corral", "wrap", f.Path)
	}
	if busy := f.Busy(w.Dirs.Home); busy != "" {
		return busy + "; quit it, and run this again"
	}
	return ""
}

// pointAtCorral rewrites the entry of a server that is approved and has answered.
func (w Wrapper) pointAtCorral(a *applicant) error {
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
	w.Screen.Say(term.Plain, fmt.Sprintf("It would run as `corral run %s`, with this profile:", name))
	for line := range strings.Lines(d.Profile.Canonical()) {
		w.Screen.Item(term.Plain, "    ", strings.TrimSuffix(line, "\n"))
	}
}
