package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"corral/launcher/pins"
	"corral/launcher/plan"
	"corral/launcher/scan"
	"corral/launcher/term"
)

// A candidate is a definition that awaits the user's word.
type candidate struct {
	pins.Definition
	findings []scan.Finding
	held     bool   // it was seen by a client, and not by the trial starts
	namesake string // another server that has a tool of this name
}

func (c candidate) flagged() bool { return len(c.findings) > 0 }

// candidates returns what is offered or was held, and is not approved. It reports what cannot be.
func (r Review) candidates(resolved *plan.Plan, offered, approved pins.Set) (list []candidate) {
	all := pins.Held(r.Dirs, resolved.Name)
	for id, variants := range offered {
		all[id] = append(slices.Clone(variants), slices.DeleteFunc(all[id], offered.Has)...)
	}
	owners := pins.NewScanner(r.Dirs, resolved.Name, func(string) bool { return false })
	// A server may speak of a tool of its own, even if another server has one of that name.
	scanner := maps.Clone(owners)
	maps.DeleteFunc(scanner, func(tool, _ string) bool {
		return slices.ContainsFunc(all[pins.ID{Kind: pins.Tool, Name: tool}], func(d pins.Definition) bool { return d.Problem == "" })
	})
	tools := resolved.Profile.Tools
	for _, d := range all.List() {
		isTool := d.Kind == pins.Tool
		filteredOut := isTool && !tools.Offers(d.Name)
		notAskedFor := len(r.Only) > 0 && !slices.Contains(r.Only, d.Name)
		if filteredOut || notAskedFor {
			continue
		}
		if d.Problem != "" {
			warn(r.Screen, fmt.Sprintf("%s is withheld, and cannot be approved: %s.", d.Title(), d.Problem))
			continue
		}
		if approved.Has(d) {
			continue
		}
		c := candidate{Definition: d, findings: scanner.Scan(d), held: !offered.Has(d)}
		isNew := approved[d.ID()] == nil
		if isTool && isNew {
			c.namesake = owners[d.Name]
		}
		// An unpinned tool is shown once, and again only when it is flagged.
		unpinned := isTool && tools.IsUnpinned(d.Name)
		if !unpinned || isNew || c.flagged() {
			list = append(list, c)
		}
	}
	return list
}

func (c candidate) show(s *term.Screen, approved pins.Set) {
	older := approved[c.ID()]
	status := "new"
	if len(older) > 0 {
		status = "changed"
	}
	if c.held {
		status += "; shown to your client, but not now"
	}
	s.Gap()
	s.Say(term.Bold, fmt.Sprintf("%s (%s)", c.Title(), status))
	if len(older) > 0 {
		c.ShowChange(s, older)
	} else {
		c.Show(s)
	}
	if c.namesake != "" {
		s.Item(term.Yellow, "  ! ", fmt.Sprintf("The server %q has a tool of this name too. "+
			"What is said about one, the model may apply to the other.", c.namesake))
	}
	for _, f := range c.findings {
		warn(s, fmt.Sprintf("FLAGGED (%s) in %s: %s", f.Rule, cmp.Or(f.Path, "its text"), f.Why))
		s.Item(term.Red, "      | ", f.Excerpt)
	}
}
