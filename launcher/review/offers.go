package review

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"corral/launcher/amend"
	"corral/launcher/ask"
	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/profiles/catalog"
	"corral/sandbox/hint"
)

// An offer is one question of the walk, and the denials behind it.
type offer struct {
	audit.Allowance
	denials []audit.Event
}

func errBlanketYes(name string) error {
	return hint.Errorf("--yes would grant whatever a server chose to try").
		Hint("name each grant, as `corral logs %s --denied` shows them, or leave --yes out and answer for each", name)
}

// walk asks about each thing that would allow a waiting question or a logged denial, and returns those that the user picks.
func (r Review) walk(current *plan.Plan, adviser denials.Adviser) (picked []audit.Allowance, shown *plan.Plan, err error) {
	if r.Screen.Yes {
		return nil, nil, errBlanketYes(current.Name)
	}
	events, err := r.evidence(current.Name)
	if err != nil {
		return nil, nil, err
	}
	printer := audit.Printer{Screen: r.Screen, Brief: true}
	for _, e := range events { // whoever is about to grant should know that it went after credentials
		if e.Sensitive != "" {
			printer.Print(e)
		}
	}
	questions := r.waitingQuestions(current.Name)
	declined := false
	for _, o := range allOffers(questions, events, adviser) {
		if slices.ContainsFunc(picked, func(a audit.Allowance) bool { return denials.Covers(a, o.Allowance) }) {
			continue
		}
		if r.checkSources(current.Name, o.Allowance) != nil {
			continue // that server has been removed since
		}
		wider, err := amend.Widen(r.Dirs, current, o.Allowance)
		if err != nil {
			continue // it has gone, or cannot be granted beside what is there
		}
		r.showDenials(printer, o.denials)
		r.showAddition(current, wider)
		if o.IsHost() && catalog.IsTelemetry(o.Value) {
			warn(r.Screen, "That host is known for telemetry or update checks. Most servers work without it.")
		}
		yes, err := r.Screen.Ask("Allow this?")
		if err != nil {
			return nil, nil, err
		}
		if yes {
			current = wider
			picked = append(picked, o.Allowance)
		} else {
			declined = true
		}
	}
	for _, q := range questions { // each has had its answer, or needs none any more
		q.Drop(r.Dirs)
	}
	if declined {
		const advice = "To dismiss one, run `corral deny %s` with --host, --listen, --flow-from, --read or --write."
		r.Screen.Say(term.Dim, fmt.Sprintf(advice, current.Name))
	}
	return picked, current, nil
}

// hasOffers reports whether a walk would ask anything.
func (r Review) hasOffers(approved *plan.Plan) (bool, error) {
	events, err := r.evidence(approved.Name)
	if err != nil {
		return false, err
	}
	adviser, err := r.adviser(approved)
	if err != nil {
		return false, err
	}
	return len(allOffers(r.waitingQuestions(approved.Name), events, adviser)) > 0, nil
}

// evidence returns a server's denials and flags, with repeats added up.
func (r Review) evidence(name string) ([]audit.Event, error) {
	events, err := audit.NewReader(r.Dirs.Logs(), name).Next()
	return audit.Group(slices.DeleteFunc(events, func(e audit.Event) bool { return !e.Evidence() })), err
}

func (r Review) waitingQuestions(name string) []ask.Question {
	return slices.DeleteFunc(ask.Questions(r.Dirs), func(q ask.Question) bool { return q.Server != name })
}

// allOffers puts the waiting questions, which a call was in need of, before the other denials.
func allOffers(questions []ask.Question, events []audit.Event, adviser denials.Adviser) (list []*offer) {
	for _, q := range questions {
		suggested, _ := adviser.Vet(q.Allowance)
		if suggested.Key == "" {
			continue
		}
		answers := func(e audit.Event) bool { return denials.Covers(suggested, e.Allow) }
		behind := slices.DeleteFunc(slices.Clone(events), func(e audit.Event) bool { return !answers(e) })
		list = append(list, &offer{Allowance: suggested, denials: behind})
	}
	for _, o := range offers(events, adviser) {
		if !slices.ContainsFunc(list, func(asked *offer) bool { return asked.Allowance == o.Allowance }) {
			list = append(list, o)
		}
	}
	return list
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

// offers returns what would allow the denials that still stand, with siblings merged into their folder and ports into a range.
func offers(events []audit.Event, adviser denials.Adviser) (list []*offer) {
	events = standing(events, adviser)
	var wanted []audit.Allowance
	for _, e := range events {
		wanted = append(wanted, e.Allow)
	}
	siblings := siblingsIn(events)
	index := map[audit.Allowance]*offer{}
	takesFolder := func(folder audit.Allowance) bool {
		if index[folder] != nil {
			return true
		}
		return len(siblings[folder]) > 1 && adviser.OffersFolder(folder)
	}
	for _, e := range events {
		a := e.Allow
		if a.IsHost() {
			a = adviser.PortRange(a, wanted)
		} else if folder := folderOf(a); takesFolder(folder) {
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
func standing(events []audit.Event, adviser denials.Adviser) (kept []audit.Event) {
	for _, e := range events {
		e.Allow, _ = adviser.Vet(e.Allow) // the path may lead elsewhere by now
		if e.Allow.Key != "" {
			kept = append(kept, e)
		}
	}
	return kept
}

// Revise takes from logged denials the suggestions that no longer stand, and says why in their place.
func (r Review) Revise(events []audit.Event) {
	byServer := map[string][]*audit.Event{}
	for i, e := range events {
		if e.Allow.Key != "" {
			byServer[e.Server] = append(byServer[e.Server], &events[i])
		}
	}
	for name, suggesting := range byServer {
		approved, err := plan.Recorded(r.Dirs, name)
		if err != nil {
			continue // a log outlives its profile
		}
		adviser, err := r.adviser(approved)
		if err != nil {
			continue // a launch reports it
		}
		for _, e := range suggesting {
			revise(e, adviser)
		}
	}
}

func revise(e *audit.Event, adviser denials.Adviser) {
	suggested, why := adviser.Vet(e.Allow)
	switch {
	case adviser.Granted(e.Allow):
		e.Reason = "allowed since"
	case why != "":
		e.Reason += "; " + why
	}
	e.Allow = suggested
	e.Fix = suggested.Command(e.Server)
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
