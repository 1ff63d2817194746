package review

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/launcher/audit"
	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// Allow widens an approved profile by the additions or, with none, by those of
// its denials that the user picks. It approves that and nothing else.
func (r Review) Allow(name string, additions []audit.Allowance) error {
	if _, err := profiles.Load(r.Dirs.Profiles(), name); err != nil {
		return err
	}
	old, err := plan.Recorded(r.Dirs, name)
	if err != nil {
		return err
	}
	access, err := old.Access(r.Dirs, plan.Place{})
	if err != nil {
		return err
	}
	access.Shield(r.Dirs.Found(name)).Close() // what it covers is not granted yet
	walk := len(additions) == 0
	if walk && r.Screen.Yes {
		return hint.Errorf("--yes would grant whatever %q chose to try", name).
			Hint("name each grant, as `corral logs %s --denied` shows them, or leave --yes out and answer for each", name)
	}
	if walk {
		if additions, err = r.walk(old, access); err != nil {
			return err
		}
	}
	additions = slices.DeleteFunc(additions, func(a audit.Allowance) bool { return old.Has(access, a) })
	if len(additions) == 0 {
		r.Screen.Say(term.Plain, "There is nothing to add.")
		return nil
	}
	resolved, err := old.Widen(r.Dirs, additions)
	if err != nil {
		return err
	}
	if !walk {
		r.Screen.Say(term.Bold, fmt.Sprintf("This widens what %q can reach.", name))
		r.Screen.Gap()
		resolved.ShowChange(r.Screen, r.Dirs, old)
		if err := r.Confirm("Allow this?"); err != nil {
			return err
		}
	}
	return r.saveWider(old, resolved, additions)
}

func (r Review) saveWider(old, resolved *plan.Plan, additions []audit.Allowance) error {
	name := resolved.Name
	unlock, err := state.Lock(r.Dirs.Profiles())
	if err != nil {
		return err
	}
	defer unlock()
	if now, err := plan.Recorded(r.Dirs, name); err != nil || now.Differs(old, r.Dirs) {
		return hint.Errorf("the approval of %q changed meanwhile", name).Hint("run this again")
	}
	text, err := os.ReadFile(r.Dirs.Profile(name))
	if err != nil {
		return err
	}
	// The profile first: a crash in between leaves a change that is not approved.
	if text, err = plan.Append(text, r.Dirs, additions); err == nil {
		err = state.WriteFile(r.Dirs.Profile(name), text)
	}
	if err == nil {
		err = r.Save(resolved)
	}
	if err != nil {
		return err
	}
	r.Screen.Gap()
	r.Screen.Say(term.Green, fmt.Sprintf("Added to %s, and approved.", r.Dirs.Abbreviate(r.Dirs.Profile(name))))
	if slices.ContainsFunc(additions, func(a audit.Allowance) bool { return strings.HasPrefix(a.Key, "files.") }) {
		r.Screen.Say(term.Plain, "Restart the server in your client for it to see the files.")
	} else {
		r.Screen.Say(term.Plain, "A running server can reach the host now.")
	}
	if _, err := plan.Current(r.Dirs, name); err != nil {
		r.Screen.Say(term.Yellow, fmt.Sprintf("The profile has other edits, which are not approved. It will not start again until you run `corral approve %s`.", name))
	}
	return nil
}

// An offer is one question of the walk, and the denials behind it.
type offer struct {
	audit.Allowance
	denials []audit.Event
}

// walk asks about each thing that would allow a logged denial.
func (r Review) walk(resolved *plan.Plan, access *plan.Access) (picked []audit.Allowance, err error) {
	events, err := audit.NewReader(r.Dirs.Logs(), resolved.Name).Next()
	if err != nil {
		return nil, err
	}
	events = audit.Group(slices.DeleteFunc(events, func(e audit.Event) bool { return !e.Evidence() }))
	printer := audit.Printer{Screen: r.Screen, Brief: true}
	for _, e := range events {
		if e.Sensitive != "" {
			printer.Print(e)
		}
	}
	for _, o := range offers(events, resolved, access) {
		if slices.ContainsFunc(picked, func(p audit.Allowance) bool {
			return (p.Key == o.Key || p.Key == audit.AllowWrite && o.Key == audit.AllowRead) && sandbox.Within(o.Value, p.Value)
		}) {
			continue
		}
		wider, err := resolved.Widen(r.Dirs, []audit.Allowance{o.Allowance})
		if err != nil {
			continue // it has gone, or cannot be granted beside what is there
		}
		r.Screen.Gap()
		for _, e := range o.denials[:min(len(o.denials), 5)] {
			printer.Print(e)
		}
		if more := len(o.denials) - 5; more > 0 {
			r.Screen.Say(term.Dim, fmt.Sprintf("and %d more there", more))
		}
		wider.ShowAddition(r.Screen, r.Dirs, resolved)
		switch yes, err := r.Screen.Ask("Allow this?"); {
		case err != nil:
			return nil, err
		case yes:
			resolved, picked = wider, append(picked, o.Allowance)
		}
	}
	return picked, nil
}

// offers returns what would allow the denials that still stand, with siblings merged into their folder.
func offers(events []audit.Event, resolved *plan.Plan, access *plan.Access) (list []*offer) {
	events = slices.DeleteFunc(slices.Clone(events), func(e audit.Event) bool {
		if e.Kind == audit.File { // the path may lead elsewhere by now
			e.Allow, _ = access.Offer(e.Allow.Key, e.Allow.Value)
		}
		return e.Allow.Key == "" || resolved.Has(access, e.Allow)
	})
	folderOf := func(a audit.Allowance) audit.Allowance {
		return audit.Allowance{Key: a.Key, Value: filepath.Dir(a.Value)}
	}
	siblings := map[audit.Allowance]map[string]bool{}
	for _, e := range events {
		if folder := folderOf(e.Allow); folder.Key == audit.AllowRead || folder.Key == audit.AllowWrite {
			if siblings[folder] == nil {
				siblings[folder] = map[string]bool{}
			}
			siblings[folder][e.Allow.Value] = true
		}
	}
	index := map[audit.Allowance]*offer{}
	for _, e := range events {
		a := e.Allow
		if folder := folderOf(a); index[folder] != nil || len(siblings[folder]) > 1 && access.OfferFolder(folder.Key, folder.Value) {
			a = folder
		}
		if index[a] == nil {
			index[a] = &offer{Allowance: a}
			list = append(list, index[a])
		}
		index[a].denials = append(index[a].denials, e)
	}
	// A folder comes before what lies in it, and writing before reading.
	slices.SortFunc(list, func(a, b *offer) int { return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(b.Key, a.Key)) })
	return list
}
