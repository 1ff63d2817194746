package review

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"corral/launcher/access"
	"corral/launcher/audit"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// An offer is one question of the walk, and the denials behind it.
type offer struct {
	audit.Allowance
	denials []audit.Event
}

// walk asks about each thing that would allow a logged denial, and returns those that the user picks.
func (r Review) walk(current *plan.Plan, reach *access.Reach) (picked []audit.Allowance, err error) {
	if r.Screen.Yes {
		return nil, hint.Errorf("--yes would grant whatever %q chose to try", current.Name).
			Hint("name each grant, as `corral logs %s --denied` shows them, or leave --yes out and answer for each", current.Name)
	}
	events, err := audit.NewReader(r.Dirs.Logs(), current.Name).Next()
	if err != nil {
		return nil, err
	}
	events = audit.Group(slices.DeleteFunc(events, func(e audit.Event) bool { return !e.Evidence() }))
	printer := audit.Printer{Screen: r.Screen, Brief: true}
	for _, e := range events { // whoever is about to grant should know that it went after credentials
		if e.Sensitive != "" {
			printer.Print(e)
		}
	}
	for _, o := range offers(events, current.Profile, reach) {
		if slices.ContainsFunc(picked, o.coveredBy) {
			continue
		}
		wider, err := r.widen(current, []audit.Allowance{o.Allowance})
		if err != nil {
			continue // it has gone, or cannot be granted beside what is there
		}
		r.showDenials(printer, o.denials)
		r.showAddition(current, wider)
		yes, err := r.Screen.Ask("Allow this?")
		if err != nil {
			return nil, err
		}
		if yes {
			current = wider
			picked = append(picked, o.Allowance)
		}
	}
	return picked, nil
}

func (o offer) coveredBy(picked audit.Allowance) bool {
	readsByWriting := picked.Key == audit.AllowWrite && o.Key == audit.AllowRead
	givesEnough := picked.Key == o.Key || readsByWriting
	return givesEnough && sandbox.Within(o.Value, picked.Value)
}

func (r Review) showDenials(printer audit.Printer, events []audit.Event) {
	const most = 5
	r.Screen.Gap()
	for _, e := range events[:min(len(events), most)] {
		printer.Print(e)
	}
	if len(events) > most {
		r.Screen.Say(term.Dim, fmt.Sprintf("and %d more there", len(events)-most))
	}
}

// offers returns what would allow the denials that still stand, with siblings merged into their folder.
func offers(events []audit.Event, profile profiles.Profile, reach *access.Reach) (list []*offer) {
	events = standing(events, profile, reach)
	siblings := siblingsIn(events)
	index := map[audit.Allowance]*offer{}
	takesFolder := func(folder audit.Allowance) bool {
		if index[folder] != nil {
			return true
		}
		return len(siblings[folder]) > 1 && reach.OffersFolder(access.Key(folder.Key), folder.Value)
	}
	for _, e := range events {
		a := e.Allow
		if folder := folderOf(a); takesFolder(folder) {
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

// standing returns the denials that would happen again, and for which a grant may still be suggested.
func standing(events []audit.Event, profile profiles.Profile, reach *access.Reach) (kept []audit.Event) {
	for _, e := range events {
		if e.Allow.Key == "" {
			continue
		}
		if e.Kind == audit.File { // the path may lead elsewhere by now
			offered, _ := reach.Offer(access.Key(e.Allow.Key), e.Allow.Value)
			if offered == "" {
				continue
			}
			e.Allow.Value = offered
		}
		if !allows(profile, reach, e.Allow) {
			kept = append(kept, e)
		}
	}
	return kept
}

// siblingsIn returns, for each folder, the paths in it that were wanted in the same way.
func siblingsIn(events []audit.Event) map[audit.Allowance]map[string]bool {
	siblings := map[audit.Allowance]map[string]bool{}
	for _, e := range events {
		if e.Allow.Key != audit.AllowRead && e.Allow.Key != audit.AllowWrite {
			continue
		}
		folder := folderOf(e.Allow)
		if siblings[folder] == nil {
			siblings[folder] = map[string]bool{}
		}
		siblings[folder][e.Allow.Value] = true
	}
	return siblings
}

func folderOf(a audit.Allowance) audit.Allowance {
	return audit.Allowance{Key: a.Key, Value: filepath.Dir(a.Value)}
}
