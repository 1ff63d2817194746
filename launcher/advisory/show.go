package advisory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"corral/launcher/term"
)

// Show prints the report for a person.
func (r *Report) Show(screen *term.Screen) {
	for _, f := range r.Findings {
		f.show(screen)
		screen.Gap()
	}
	if len(r.Unchecked) > 0 {
		r.showUnchecked(screen)
		screen.Gap()
	}
	source := r.Source
	if !r.Newest.IsZero() {
		source += ", last changed on " + r.Newest.Format(time.DateOnly)
	}
	screen.Say(term.Plain, fmt.Sprintf("Checked %s against %s.", term.Count(r.Checked, "package"), source))
	switch r.Status {
	case Findings:
		screen.Say(term.Red, term.Count(len(r.Findings), "finding")+".")
	case Incomplete:
		screen.Say(term.Yellow, "Incomplete: nothing was found, but not everything could be checked.")
	case Clean:
		screen.Say(term.Green, "Clean: no advisory applies.")
	}
}

func (f *Finding) show(screen *term.Screen) {
	style, label := term.Yellow, cmp.Or(f.Severity, "unrated")
	if f.Malware {
		style, label = term.Red, "MALWARE"
	}
	row := func(name, text string) { screen.Item(term.Plain, fmt.Sprintf("  %-9s", name), text) }
	screen.Item(style, fmt.Sprintf("%-11s", label), fmt.Sprintf("%s (%s)", f.words(), f.Ecosystem))
	row("advisory", strings.Join(append([]string{f.URL}, f.Aliases...), ", "))
	if f.Summary != "" {
		screen.Quoted(term.Plain, "  says     ", term.Distrust(term.Inert(f.Summary)).String())
	}
	row("fixed in", cmp.Or(f.Fixed, "no version that the advisory names"))
	if f.Private {
		row("note", "your registry is not known to be public, and its package may only share the name")
	}
	for _, s := range f.Servers {
		if s.Mend == "" {
			row("server", s.Name)
		} else {
			row("server", fmt.Sprintf("%s: run `%s`", s.Name, s.Mend))
		}
	}
	if f.Malware {
		row("then", "replace each secret that those servers had, and check the files that they could write")
	}
}

func (r Release) words() string { return term.InertWord(strings.TrimSpace(r.Name + "@" + r.Version)) }

// showUnchecked prints a line for each server and reason.
func (r *Report) showUnchecked(screen *term.Screen) {
	var causes []Unchecked
	names := map[Unchecked][]string{}
	for _, u := range r.Unchecked {
		cause := Unchecked{Server: u.Server, Reason: u.Reason, Registry: u.Registry}
		if !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
		if u.Name != "" {
			names[cause] = append(names[cause], term.InertWord(u.Name))
		}
	}
	screen.Say(term.Bold, "Not checked")
	for _, cause := range causes {
		text := cause.Reason
		if cause.Registry != "" {
			text += ", " + term.Distrust(cause.Registry).String()
		}
		if len(names[cause]) > 0 {
			text = firstFew(names[cause]) + ": " + text
		}
		screen.Item(term.Yellow, "  "+term.Text(cause.Server)+"  ", text)
	}
	if slices.ContainsFunc(causes, func(u Unchecked) bool { return u.Registry != "" }) {
		screen.Say(term.Plain, "If a registry only mirrors the public one, add --mirror with its URL.")
	}
}

func firstFew(names []string) string {
	const few = 5
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
