package adopt

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"corral/launcher"
	"corral/launcher/clients"
	"corral/launcher/display"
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
	t, left := tally{screen: a.Screen}, 0
	a.each(files, &t, func(f clients.File, e clients.Entry) {
		title := a.title(f, e)
		if profileOf(e) != "" {
			a.Screen.Say(display.Dim, title+" is wrapped already.")
			return
		}
		why := obstacle(e)
		if why == "" && len(paths) == 0 && a.tracked(f) {
			why = "git tracks the file, and others may lack corral; to wrap it all the same: " + display.Command("corral", "wrap", f.Path)
		}
		if busy := f.Busy(a.Dirs.Home); why == "" && busy != "" {
			why = busy + "; quit it, and run this again"
		}
		if why != "" {
			left++
			a.Screen.Say(display.Yellow, fmt.Sprintf("%s is left as it is: %s.", title, why))
			return
		}
		a.Screen.Gap()
		a.Screen.Say(display.Bold, "== "+title)
		switch err := a.wrap(f, e, dryRun); {
		case errors.Is(err, launcher.ErrDeclined):
			left++
			a.Screen.Say(display.Yellow, title+" is left as it is.")
		case err != nil:
			t.fail(title+" is left as it is", err)
		default:
			t.done++
		}
	})
	a.Screen.Gap()
	switch {
	case len(files) == 0:
		a.Screen.Say(display.Plain, "No client's config was found. Name one: corral wrap FILE")
	case dryRun:
		a.Screen.Say(display.Bold, fmt.Sprintf("%d would be wrapped, %d left. Nothing has changed.", t.done, left+t.failed))
	case t.done > 0:
		a.Screen.Say(display.Bold, fmt.Sprintf("%d wrapped, %d left. Restart your clients; `corral unwrap` takes it back.", t.done, left+t.failed))
	default:
		a.Screen.Say(display.Bold, fmt.Sprintf("0 wrapped, %d left.", left+t.failed))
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

func (a Adopter) wrap(f clients.File, e clients.Entry, dryRun bool) error {
	d, err := newDraft(a.Review, f.Client, e)
	if err != nil {
		return err
	}
	name := a.nameFor(e.Name, d)
	if d.change.Command, err = runCommand(name); err != nil {
		return err
	}
	if dryRun {
		a.showNotes(d)
		a.Screen.Say(display.Plain, fmt.Sprintf("It would run as `corral run %s`, with this profile:", name))
		for line := range strings.Lines(d.Profile.Canonical()) {
			a.Screen.Item(display.Plain, "    ", strings.TrimSuffix(line, "\n"))
		}
		return nil
	}
	if err := a.enrol(name, d, e.Project); err != nil {
		return err
	}
	err = a.edit(f, func(config *clients.Config) error {
		if !slices.ContainsFunc(config.Entries(), func(now clients.Entry) bool { return reflect.DeepEqual(now, e) }) {
			return hint.Errorf("the entry has changed meanwhile").Hint("run this again")
		}
		undo, err := config.Wrap(e, d.change)
		if err != nil {
			return err
		}
		return a.remember(name, f, e, &undo)
	})
	if err == nil {
		a.Screen.Say(display.Green, fmt.Sprintf("It answered, and now runs as: corral run %s", name))
	}
	return err
}
