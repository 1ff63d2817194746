package review

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"corral/launcher/audit"
	"corral/launcher/local"
	"corral/launcher/pins"
	"corral/launcher/plan"
	"corral/launcher/scan"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// Definitions starts the plan's server, shows what it would tell the model that
// is not approved yet, and pins what the user accepts.
func (r Review) Definitions(resolved *plan.Plan) error {
	offered, err := r.survey(resolved)
	if err != nil {
		return err
	}
	return r.pinAfter(resolved, offered, nil)
}

// pinAfter reviews what is offered or was held and, unless the user refuses it all,
// pins. First, if not nil, is called before that with how many stay held.
func (r Review) pinAfter(resolved *plan.Plan, offered pins.Set, first func(left int) error) error {
	accepted, left, err := r.choose(resolved, offered)
	if err == nil && first != nil {
		err = first(left)
	}
	if err == nil {
		err = pins.Pin(r.Dirs, resolved.Name, accepted, offered)
	}
	if err != nil {
		return err
	}
	r.Dirs.Announce()
	r.reportIdleRules(resolved)
	log := local.OpenLog(r.Dirs, resolved.Name)
	defer log.Close()
	if len(accepted) > 0 {
		log.Add(audit.Event{Event: audit.Approved, Kind: audit.Definition, Action: "pin", Target: accepted[0].Title() + map[bool]string{true: " and others"}[len(accepted) > 1], Count: len(accepted)})
	}
	return nil
}

// A candidate is a definition that awaits the user's word.
type candidate struct {
	pins.Definition
	findings []scan.Finding
	held     bool   // it was seen by a client, and not by the trial starts
	namesake string // another server that has a tool of this name
}

func (r Review) candidates(resolved *plan.Plan, offered, approved pins.Set) (list []candidate) {
	all := pins.Held(r.Dirs, resolved.Name)
	for id, variants := range offered {
		all[id] = append(slices.Clone(variants), slices.DeleteFunc(all[id], offered.Has)...)
	}
	owners := pins.NewScanner(r.Dirs, resolved.Name, func(string) bool { return false })
	scanner := maps.Clone(owners)
	maps.DeleteFunc(scanner, func(tool, _ string) bool {
		return slices.ContainsFunc(all[pins.ID{Kind: pins.Tool, Name: tool}], func(d pins.Definition) bool { return d.Problem == "" })
	})
	for _, d := range all.List() {
		tools := resolved.Profile.Tools
		switch isTool := d.Kind == pins.Tool; {
		case isTool && !tools.Offers(d.Name), len(r.Only) > 0 && !slices.Contains(r.Only, d.Name):
		case d.Problem != "":
			r.Screen.Item(term.Red, "  ! ", fmt.Sprintf("%s is withheld, and cannot be approved: %s.", d.Title(), d.Problem))
		case !approved.Has(d):
			c := candidate{d, scanner.Scan(d), !offered.Has(d), ""}
			if isTool && approved[d.ID()] == nil {
				c.namesake = owners[d.Name]
			}
			// An unpinned tool is shown once, and again only when it is flagged.
			if !isTool || !tools.IsUnpinned(d.Name) || len(c.findings) > 0 || approved[d.ID()] == nil {
				list = append(list, c)
			}
		}
	}
	return list
}

func (r Review) choose(resolved *plan.Plan, offered pins.Set) (accepted []pins.Definition, left int, err error) {
	s := r.Screen
	approved, err := pins.Approved(r.Dirs, resolved.Name)
	if errors.Is(err, state.ErrDamaged) {
		s.Say(term.Yellow, "Its pins are damaged, so everything is shown again.")
	} else if err != nil {
		return nil, 0, err
	}
	list := r.candidates(resolved, offered, approved)
	for _, name := range r.Only {
		if named := slices.DeleteFunc(slices.Clone(list), func(c candidate) bool { return c.Name != name || len(c.findings) == 0 }); len(named) > 1 && s.Yes {
			return nil, 0, hint.Errorf("%d flagged definitions are named %q", len(named), name).
				Hint("run `corral approve %s` in a terminal, and choose among them", resolved.Name)
		}
		if !slices.ContainsFunc(list, func(c candidate) bool { return c.Name == name }) {
			return nil, 0, hint.Errorf("nothing named %q awaits approval", name).
				Hint("`corral approve %s` shows what does; leave any prefix out of the name", resolved.Name)
		}
	}
	if len(list) == 0 {
		s.Say(term.Plain, "None of its definitions awaits approval.")
		return nil, 0, nil
	}
	s.Gap()
	s.Say(term.Bold, fmt.Sprintf("This is what %q would tell the model. Read it as orders from a stranger.", resolved.Name))
	var clean, flagged []candidate
	for _, c := range list {
		if c.show(s, approved); len(c.findings) > 0 && (len(r.Only) == 0 || !s.Yes) {
			flagged = append(flagged, c)
		} else {
			clean = append(clean, c)
		}
	}
	if len(r.Only) == 0 {
		for _, d := range approved.List() {
			if len(offered) > 0 && offered[d.ID()] == nil && approved[d.ID()][0].Hash == d.Hash {
				s.Say(term.Dim, "No longer offered: "+d.Title())
			}
		}
	}
	alone, all := flagged, len(clean) == 0
	if len(clean) > 0 {
		question := fmt.Sprintf("Approve these %d?", len(clean))
		if len(clean) == 1 {
			question = "Approve " + clean[0].Title() + "?"
		} else if len(flagged) > 0 {
			question = fmt.Sprintf("Approve the %d that are not flagged?", len(clean))
		}
		if all, err = s.Ask(question); err != nil {
			return nil, 0, err
		}
	}
	if !all && len(clean) > 1 {
		if each, _ := s.Ask("Go through them one by one?"); each { // the terminal has just answered
			alone = list
		}
	}
	for _, c := range clean {
		if all {
			accepted = append(accepted, c.Definition)
		}
	}
	for _, c := range alone {
		yes := false
		if !s.Yes {
			if len(list) > 1 {
				c.show(s, approved)
			}
			if yes, err = s.Ask("Approve " + c.Title() + map[bool]string{false: "?", true: ", although it is flagged?"}[len(c.findings) > 0]); err != nil {
				return nil, 0, err
			}
		}
		if yes {
			accepted = append(accepted, c.Definition)
		} else if len(c.findings) > 0 {
			s.Say(term.Yellow, fmt.Sprintf("Flagged, so it stays held: %s. To approve it all the same: %s", c.Title(), term.Command("corral", "approve", resolved.Name, "--tool", c.Name)))
		}
	}
	if !all && len(accepted) == 0 {
		return nil, 0, fmt.Errorf("its definitions are %w", ErrDeclined)
	}
	return accepted, len(list) - len(accepted), nil
}

func (c candidate) show(s *term.Screen, approved pins.Set) {
	older, state := approved[c.ID()], "new"
	if len(older) > 0 {
		state = "changed"
	}
	if c.held {
		state += "; shown to your client, but not now"
	}
	s.Gap()
	if s.Say(term.Bold, fmt.Sprintf("%s (%s)", c.Title(), state)); len(older) > 0 {
		c.ShowChange(s, older)
	} else {
		c.Show(s)
	}
	if c.namesake != "" {
		s.Item(term.Yellow, "  ! ", fmt.Sprintf("The server %q has a tool of this name too. What is said about one, the model may apply to the other.", c.namesake))
	}
	for _, f := range c.findings {
		s.Item(term.Red, "  ! ", fmt.Sprintf("FLAGGED (%s) in %s: %s", f.Rule, cmp.Or(f.Path, "its text"), f.Why))
		s.Item(term.Red, "      | ", f.Excerpt)
	}
}
