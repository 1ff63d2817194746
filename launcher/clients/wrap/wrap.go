package wrap

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/review"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// Wrap confines every local server in the named configs, or in all that it finds.
func (w Wrapper) Wrap(paths []string, dryRun bool) error {
	files, err := w.filesOr(paths, w.nearFiles)
	if err != nil {
		return err
	}
	if dryRun {
		w.Screen.Yes = true // so that no value is asked for
	}
	run := wrapRun{named: len(paths) > 0, dry: dryRun}
	t := &tally{screen: w.Screen}
	w.everyEntry(files, t, func(f clients.File, e clients.Entry) { w.visit(f, e, run, t) })

	w.Screen.Gap()
	left := t.left + t.failed
	switch {
	case len(files) == 0:
		w.Screen.Say(term.Plain, "No client's config was found. Name one: corral wrap FILE")
	case dryRun:
		w.Screen.Say(term.Bold, fmt.Sprintf("%d would be wrapped, %d left. Nothing has changed.", t.done, left))
	case t.done > 0:
		w.Screen.Say(term.Bold, fmt.Sprintf("%d wrapped, %d left. Restart your clients; `corral unwrap` takes it back.", t.done, left))
	default:
		w.Screen.Say(term.Bold, fmt.Sprintf("0 wrapped, %d left.", left))
	}
	return t.err("wrapped")
}

// visit wraps one entry, mends it, or says why it does neither.
func (w Wrapper) visit(f clients.File, e clients.Entry, run wrapRun, t *tally) {
	if profileOf(e) == "" {
		if why := cmp.Or(w.obstacle(f, e), w.uneditable(f, run)); why != "" {
			t.left++
			w.sayLeft(f, e, why)
			return
		}
		w.attempt(w.title(f, e), t, func() error { return w.wrap(f, e, run) })
		return
	}
	if e.Disabled || w.faultOf(f, e) == nil {
		w.sayWrapped(f, e)
		return
	}
	w.attempt(w.title(f, e), t, func() error { return w.mend(f, e, run) })
}

// attempt makes a change under a heading, and counts how it ends.
func (w Wrapper) attempt(title string, t *tally, change func() error) {
	w.Screen.Gap()
	w.Screen.Say(term.Bold, "== "+title)
	err := change()
	switch {
	case errors.Is(err, review.ErrDeclined):
		t.left++
		w.Screen.Say(term.Yellow, title+" is left as it is.")
	case err != nil:
		t.fail(title+" is left as it is", err)
	default:
		t.done++
	}
}

func (w Wrapper) sayWrapped(f clients.File, e clients.Entry) {
	if s := w.entryState(f, e, profileStates{}); s.State == Unapproved {
		w.Screen.Say(term.Yellow, fmt.Sprintf("%s is wrapped, but %s.", w.title(f, e), s.Note))
		return
	}
	w.Screen.Say(term.Dim, w.title(f, e)+" is wrapped already.")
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

func (w Wrapper) wrap(f clients.File, e clients.Entry, run wrapRun) error {
	d, err := w.newDraft(f.Client, e)
	if err != nil {
		return err
	}
	d.foreign = w.foreign(f)
	if run.dry {
		w.showClauses(f, e)
		w.showDraft(w.nameFor(e.Name, d, nil), d)
		return nil
	}
	name, release, err := w.claimName(e.Name, d)
	if err != nil {
		return err
	}
	defer release()
	d.change.Command, err = runCommand(name)
	if err != nil {
		return err
	}
	if err := w.introduce(f, e, name); err != nil {
		return err
	}
	if err := w.enrol(name, d, e.Project); err != nil {
		return err
	}
	err = w.edit(f, func(config *clients.Config) error {
		if err := unchanged(config, e); err != nil {
			return err
		}
		undo, err := config.Wrap(e, d.change)
		if err != nil {
			return err
		}
		return w.rememberWritten(name, config, e, &undo)
	})
	if err == nil {
		w.Screen.Say(term.Green, fmt.Sprintf("It answered, and now runs as: corral run %s", name))
	}
	return err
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
