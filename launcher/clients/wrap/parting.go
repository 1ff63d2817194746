package wrap

import (
	"fmt"
	"slices"
	"strings"

	"corral/launcher/amend"
	"corral/launcher/audit"
	"corral/launcher/clients"
	"corral/launcher/term"
	"corral/profiles"
	"corral/profiles/tomledit"
)

// partClashesIn proposes prefixes for the clashes of the servers that these configs run.
func (w Wrapper) partClashesIn(files []clients.File, dryRun bool) {
	r := w.rosterOf(files)
	isInFiles := func(s seat) bool {
		return hasFile(files, s.File.Path) || hasFile(files, overriddenFile(s.File, s.Entry))
	}
	clashes := slices.DeleteFunc(r.clashes(), func(c clash) bool {
		return !slices.ContainsFunc(slices.Concat(c.a.seats, c.b.seats), isInFiles)
	})
	if dryRun {
		w.previewParting(r, clashes)
		return
	}
	w.part(r, clashes)
	w.saveTenures(r)
}

// partClashesOf proposes prefixes for the clashes that a new entry of a config will have.
func (w Wrapper) partClashesOf(name string, f clients.File) {
	var files []clients.File
	if f.Path != "" {
		files = append(files, f)
	}
	if config, err := clients.Open(f); err == nil && f.Path != "" {
		f = config.File // it knows the client of a file whose path does not tell
	}
	listing := clients.Listing{File: f, Entry: clients.Entry{Name: name, Project: f.Project}}
	r := w.withSeat(w.rosterOf(files), name, seat{Listing: listing, foreign: w.foreign(f)})
	added := r.named(name)
	if added == nil {
		return
	}
	if f.Path == "" {
		w.warnBeforePasting(r, added)
		return
	}
	w.part(r, slices.DeleteFunc(r.clashes(), func(c clash) bool { return !c.involves(added) }))
	w.saveTenures(r)
}

// warnBeforePasting is for a server whose client is not known yet.
func (w Wrapper) warnBeforePasting(r roster, added *member) {
	for _, other := range r {
		names := common(added.names(), other.names())
		if other == added || len(names) == 0 || zonesApart(added.plan, other.plan) {
			continue
		}
		const warning = "%s offers %s too. If one client is to have both, run `corral wrap` once the entry is in, to get a prefix."
		w.Screen.Say(term.Yellow, fmt.Sprintf(warning, other.name, someOf(names)))
	}
}

func (w Wrapper) previewParting(r roster, clashes []clash) {
	for _, offer := range w.showParting(r, clashes) {
		w.Screen.Item(term.Plain, "It would propose  ", offer.line.Text)
	}
}

// part asks about the prefixes, and sets those that are ticked. What fails here fails no server: each works as it did.
func (w Wrapper) part(r roster, clashes []clash) {
	offers := w.showParting(r, clashes)
	var lines []*term.Choice
	for _, offer := range offers {
		lines = append(lines, &offer.line)
	}
	isFinal := true // so the user is not asked again
	if len(lines) > 0 {
		err := w.confirmTicked("Set the ticked prefixes?", lines)
		if err != nil {
			untick(lines)
		}
		isFinal = w.Screen.HasUser()
	}
	for _, n := range ticked(offers) {
		if err := w.rename(n); err != nil {
			w.Screen.Problem(n.name+" keeps its names", err)
			isFinal = false
		}
	}
	var left []clash
	for _, c := range clashes {
		c.names = common(c.a.names(), c.b.names())
		if len(c.names) == 0 {
			continue
		}
		left = append(left, c)
		if isFinal {
			c.leave()
		}
	}
	w.sayHowToPart(left, offers)
}

// showParting prints the clashes and what a prefix would change, and returns the lines of the checklist.
func (w Wrapper) showParting(r roster, clashes []clash) (offers []*item[*renaming]) {
	if len(clashes) == 0 {
		return nil
	}
	heading(w.Screen, "Tools of the same name")
	for _, c := range clashes {
		w.showClash(c)
	}
	for _, n := range r.renamings(clashes, w.brokenRestriction) {
		if n.prefix == "" {
			w.Screen.Item(term.Yellow, "  ! ", fmt.Sprintf("%s gets no prefix: %s.", n.name, n.obstacle))
			continue
		}
		offers = append(offers, &item[*renaming]{value: n, line: n.choice()})
	}
	if len(offers) > 0 {
		w.Screen.Gap()
		w.Screen.Say(term.Plain, "The model may call one server's tool and mean the other's. A prefix renames all the tools of a server. "+
			"Its profile and its approved definitions stay valid. What a client has stored by a tool's name, "+
			"such as an \"always allow\" or a tool that you turned off, must be set again for the new name.")
	}
	return offers
}

func (w Wrapper) showClash(c clash) {
	w.Screen.Say(term.Yellow, fmt.Sprintf("In %s, %s and %s both offer %s.", c.client.Name, c.a.name, c.b.name, someOf(c.names)))
	if keeper, why := c.keeper(); keeper != nil {
		w.Screen.Item(term.Plain, "  ", fmt.Sprintf("%s should keep the names, since %s.", keeper.name, why))
		return
	}
	w.Screen.Item(term.Plain, "  ", "Neither has the better claim, so neither should keep the names.")
}

func (n *renaming) choice() term.Choice {
	var users []string
	for _, s := range n.seats {
		users = append(users, s.File.Client.Name)
	}
	text := fmt.Sprintf("%s: prefix %q for its %s in %s, so %.64s becomes %.88s", n.name, n.prefix, term.Count(len(n.tools), "tool"),
		strings.Join(union(users, nil), " and "), term.Distrust(n.names()[0]), term.Distrust(n.prefix+n.tools[0]))
	if n.obstacle != "" {
		text += "; not ticked, since " + n.obstacle
	}
	return term.Choice{Text: text, Ticked: n.obstacle == ""}
}

// brokenRestriction says which list of a client's would miss the member's tools under other names, or returns "".
// The client would then turn on tools that the user had turned off, or the reverse.
func (w Wrapper) brokenRestriction(n *renaming) string {
	for _, s := range n.seats {
		for _, list := range s.restrictions {
			changes := func(tool string) bool { return list.Changes(n.plan.Profile.Tools.Prefix+tool, n.prefix+tool) }
			if slices.ContainsFunc(n.tools, changes) {
				return fmt.Sprintf("%s in %s names its tools, and you must change them there too", list.Key, w.Dirs.Abbreviate(list.File))
			}
		}
	}
	return ""
}

// rename sets the prefix in the profile, and approves that alone. Pins and the profile's lists hold the server's own names.
func (w Wrapper) rename(n *renaming) error {
	edit := func(text []byte) ([]byte, error) {
		return tomledit.SetValue(text, []string{"tools", "prefix"}, tomledit.Quote(n.prefix))
	}
	next, err := amend.Preview(w.Dirs, n.plan, edit)
	if err != nil {
		return err
	}
	if err := amend.Commit(w.Dirs, n.plan, next, edit, audit.HowAsked(w.Screen.Yes)); err != nil {
		return err
	}
	n.plan = next
	const done = "The tools of %s now begin with %q. Restart a client that shows the old names."
	w.Screen.Say(term.Green, fmt.Sprintf(done, n.name, n.prefix))
	return nil
}

func (w Wrapper) sayHowToPart(left []clash, offers []*item[*renaming]) {
	for _, c := range left {
		shared := term.Count(len(c.names), "tool name")
		w.Screen.Say(term.Yellow, fmt.Sprintf("%s and %s still share %s.", c.a.name, c.b.name, shared))
	}
	for _, offer := range offers {
		n := offer.value
		if slices.ContainsFunc(left, func(c clash) bool { return c.involves(n.member) }) {
			const advice = "to rename the tools of %s later, set prefix = %q under [tools] in %s, and run `corral approve %[1]s`"
			w.Screen.Item(term.Plain, "hint: ", fmt.Sprintf(advice, n.name, n.prefix, w.Dirs.Abbreviate(w.Dirs.Profile(n.name))))
		}
	}
}

// showInheritedPrefix is for an entry that comes to run a profile which has a prefix already, as for another client.
func (w Wrapper) showInheritedPrefix(profile profiles.Profile) {
	if prefix := profile.Tools.Prefix; prefix != "" {
		const warning = "The profile puts %q before each tool's name. Where this client allows or turns off a tool by name, use the new one."
		w.Screen.Item(term.Yellow, "  ! ", fmt.Sprintf(warning, prefix))
	}
}

// someOf quotes the first few of a server's names, and counts the rest.
func someOf(names []string) string {
	const mostShown = 20
	var quoted []string
	for _, name := range names[:min(len(names), mostShown)] {
		quoted = append(quoted, fmt.Sprintf("%.64s", term.Distrust(name)))
	}
	text := strings.Join(quoted, ", ")
	if len(names) > mostShown {
		text += fmt.Sprintf(" and %d more", len(names)-mostShown)
	}
	return text
}
