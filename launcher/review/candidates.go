package review

import (
	"cmp"
	"fmt"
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

// candidates returns what is offered or was held, and is not approved, each with what the scan finds in it.
func (r Review) candidates(survey *Survey, offered, approved pins.Set, beside []*Survey) (list []candidate) {
	name := survey.plan.Name
	all := pins.Held(r.Dirs, name)
	for id, variants := range offered {
		all[id] = append(slices.Clone(variants), slices.DeleteFunc(all[id], offered.Has)...)
	}
	scanner := r.otherTools(name, beside).Without(all.Tools())
	owners := r.ownersOfNames(name, beside)
	for _, d := range all.List() {
		if !r.concerns(survey, d) {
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
		isTool := d.Kind == pins.Tool
		isNew := approved[d.ID()] == nil
		if isTool && isNew {
			c.namesake = owners[survey.plan.Profile.Tools.Prefix+d.Name]
		}
		// An unpinned tool is shown once, and again only when it is flagged.
		unpinned := isTool && survey.plan.Profile.Tools.IsUnpinned(d.Name)
		if !unpinned || isNew || c.flagged() {
			list = append(list, c)
		}
	}
	return list
}

// otherTools returns the tools of every other server, pinned or under review.
func (r Review) otherTools(server string, beside []*Survey) pins.Scanner {
	owners := pins.NewScanner(r.Dirs, server)
	for _, other := range beside {
		if other != nil && other.plan.Name != server {
			owners.Add(other.plan.Name, other.plan.Profile.Tools.Prefix, other.Offered)
		}
	}
	return owners
}

// ownersOfNames returns the other servers, by the names under which a client gets their tools.
func (r Review) ownersOfNames(server string, beside []*Survey) map[string]string {
	owners := map[string]string{}
	add := func(other *plan.Plan, definitions pins.Set) {
		for _, tool := range definitions.Tools() {
			if settings := other.Profile.Tools; settings.Offers(tool) {
				owners[settings.Prefix+tool] = other.Name
			}
		}
	}
	for _, other := range plan.Others(r.Dirs, server) {
		pinned, _ := pins.Approved(r.Dirs, other.Name) // that server's own review reports it
		add(other, pinned)
	}
	for _, other := range beside {
		if other != nil && other.plan.Name != server {
			add(other.plan, other.Offered)
		}
	}
	return owners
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
