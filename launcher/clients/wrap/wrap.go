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
func (a Adopter) Wrap(paths []string, dryRun bool) error {
	files, err := a.files(paths, false)
	if err != nil {
		return err
	}
	if dryRun {
		a.Screen.Yes = true // so that no value is asked for
	}
	t := tally{screen: a.Screen}
	left := 0
	a.everyEntry(files, &t, func(f clients.File, e clients.Entry) {
		title := a.title(f, e)
		run := wrapRun{named: len(paths) > 0, dry: dryRun}
		do, why := a.wrap, cmp.Or(a.obstacle(f, e), a.uneditable(f, run))
		if profileOf(e) != "" {
			if e.Disabled || a.faultOf(f, e) == nil {
				a.sayWrapped(f, e)
				return
			}
			do, why = a.mend, ""
		}
		if why != "" {
			left++
			a.Screen.Say(term.Yellow, fmt.Sprintf("%s is left as it is: %s.", title, why))
			return
		}
		a.Screen.Gap()
		a.Screen.Say(term.Bold, "== "+title)
		switch err := do(f, e, run); {
		case errors.Is(err, review.ErrDeclined):
			left++
			a.Screen.Say(term.Yellow, title+" is left as it is.")
		case err != nil:
			t.fail(title+" is left as it is", err)
		default:
			t.done++
		}
	})
	a.Screen.Gap()
	switch {
	case len(files) == 0:
		a.Screen.Say(term.Plain, "No client's config was found. Name one: corral wrap FILE")
	case dryRun:
		a.Screen.Say(term.Bold, fmt.Sprintf("%d would be wrapped, %d left. Nothing has changed.", t.done, left+t.failed))
	case t.done > 0:
		a.Screen.Say(term.Bold, fmt.Sprintf("%d wrapped, %d left. Restart your clients; `corral unwrap` takes it back.", t.done, left+t.failed))
	default:
		a.Screen.Say(term.Bold, fmt.Sprintf("0 wrapped, %d left.", left+t.failed))
	}
	return t.err("wrapped")
}

func (t *tally) err(done string) error {
	if t.failed == 0 {
		return nil
	}
	return hint.Errorf("%d could not be %s", t.failed, done).
		Hint("the reason for each is above; mend it and run this again")
}

func (a Adopter) sayWrapped(f clients.File, e clients.Entry) {
	if s := a.entryState(f, e, profileStates{}); s.State == Unapproved {
		a.Screen.Say(term.Yellow, fmt.Sprintf("%s is wrapped, but %s.", a.title(f, e), s.Note))
		return
	}
	a.Screen.Say(term.Dim, a.title(f, e)+" is wrapped already.")
}

// A wrapRun is how wrap was called.
type wrapRun struct {
	named bool // with the files, which may then be ones that git tracks
	dry   bool
}

// uneditable says why this run may not change the file, or returns "".
func (a Adopter) uneditable(f clients.File, run wrapRun) string {
	if !run.named && a.tracked(f) {
		return "git tracks the file, and others may lack corral; to wrap it all the same: " + term.Command("corral", "wrap", f.Path)
	}
	if busy := f.Busy(a.Dirs.Home); busy != "" {
		return busy + "; quit it, and run this again"
	}
	return ""
}

func (a Adopter) wrap(f clients.File, e clients.Entry, run wrapRun) error {
	d, err := newDraft(a.Review, f.Client, e)
	if err != nil {
		return err
	}
	d.foreign = a.foreign(f)
	if run.dry {
		a.showTerms(f, e)
		a.showDraft(a.nameFor(e.Name, d, nil), d)
		return nil
	}
	name, release, err := a.claimName(e.Name, d)
	if err != nil {
		return err
	}
	defer release()
	d.change.Command, err = runCommand(name)
	if err != nil {
		return err
	}
	if err := a.introduce(f, e, name); err != nil {
		return err
	}
	if err := a.enrol(name, d, e.Project); err != nil {
		return err
	}
	err = a.edit(f, func(config *clients.Config) error {
		if err := unchanged(config, e); err != nil {
			return err
		}
		undo, err := config.Wrap(e, d.change)
		if err != nil {
			return err
		}
		return a.rememberWritten(name, config, e, &undo)
	})
	if err == nil {
		a.Screen.Say(term.Green, fmt.Sprintf("It answered, and now runs as: corral run %s", name))
	}
	return err
}

func unchanged(config *clients.Config, e clients.Entry) error {
	if !slices.ContainsFunc(config.Entries(), func(now clients.Entry) bool { return reflect.DeepEqual(now, e) }) {
		return hint.Errorf("the entry has changed meanwhile").Hint("run this again")
	}
	return nil
}

func (a Adopter) showDraft(name string, d *draft) {
	a.showNotes(d)
	a.Screen.Say(term.Plain, fmt.Sprintf("It would run as `corral run %s`, with this profile:", name))
	for line := range strings.Lines(d.Profile.Canonical()) {
		a.Screen.Item(term.Plain, "    ", strings.TrimSuffix(line, "\n"))
	}
}
