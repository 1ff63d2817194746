package wrap

import (
	"slices"
	"strings"

	"corral/launcher/clients"
	"corral/launcher/pins"
	"corral/launcher/plan"
)

// A roster is the approved servers that clients run through corral. What any other server offers is not known.
type roster []*member

// A member is one profile of a roster.
type member struct {
	name   string
	plan   *plan.Plan
	tools  []string // those that it offers, by the server's own names
	seats  []seat
	tenure tenure
}

// A seat is an entry that runs a member.
type seat struct {
	clients.Listing
	foreign      bool // it may be someone else's work
	restrictions []clients.Restriction
}

// rosterOf reads these configs, and all others that corral knows of.
func (w Wrapper) rosterOf(named []clients.File) (r roster) {
	files := w.allFiles()
	for _, f := range named {
		if !hasFile(files, f.Path) {
			files = append(files, f)
		}
	}
	for _, f := range files {
		config, err := clients.Open(f)
		if err != nil {
			continue // its client starts nothing from it either
		}
		for _, e := range config.Entries() {
			if !w.runsOwnProfile(config.File, e) {
				continue
			}
			r = w.withSeat(r, profileOf(e), seat{
				Listing:      clients.Listing{File: config.File, Entry: e},
				foreign:      w.foreign(f) || overriddenFile(f, e) != "",
				restrictions: config.Restrictions(e, w.Dirs.Home, w.Place.Dir),
			})
		}
	}
	return r
}

// runsOwnProfile is false for a project's entry that the user has not approved, so that none can cause a clash.
func (w Wrapper) runsOwnProfile(f clients.File, e clients.Entry) bool {
	return profileOf(e) != "" && !e.Disabled && w.foldersOf(f, e) == w.Dirs && w.faultOf(f, e) == nil
}

// withSeat adds an entry to the roster, unless its profile has no approval.
func (w Wrapper) withSeat(r roster, name string, s seat) roster {
	if m := r.named(name); m != nil {
		m.seats = append(m.seats, s)
		return r
	}
	approved, err := plan.Recorded(w.Dirs, name)
	if err != nil {
		return r
	}
	return append(r, &member{name: name, plan: approved, tools: w.toolsOf(approved), seats: []seat{s}, tenure: w.loadTenure(name)})
}

func (w Wrapper) toolsOf(approved *plan.Plan) []string {
	settings := approved.Profile.Tools
	pinned, _ := pins.Approved(w.Dirs, approved.Name) // a damaged store offers nothing
	tools := pinned.Tools()
	for _, name := range settings.Unpinned {
		if !strings.Contains(name, "*") {
			tools = append(tools, name)
		}
	}
	tools = slices.DeleteFunc(tools, func(tool string) bool { return !settings.Offers(tool) })
	return union(tools, nil)
}

func (r roster) named(name string) *member {
	if i := slices.IndexFunc(r, func(m *member) bool { return m.name == name }); i >= 0 {
		return r[i]
	}
	return nil
}

// names returns the tools as a client sees them, sorted.
func (m *member) names() []string { return m.namesWith(m.plan.Profile.Tools.Prefix) }

func (m *member) namesWith(prefix string) (names []string) {
	for _, tool := range m.tools {
		names = append(names, prefix+tool)
	}
	return names
}

func (m *member) isVetted() bool { return m.plan.Vetted != "" }

// isUsers reports whether an entry of the user's own runs the member.
func (m *member) isUsers() bool {
	return slices.ContainsFunc(m.seats, func(s seat) bool { return !s.foreign })
}

// meeting returns a client that offers the tools of both members in one chat, if there is one.
func (m *member) meeting(other *member) (clients.Client, bool) {
	if m == other || zonesApart(m.plan, other.plan) {
		return clients.Client{}, false
	}
	for _, mine := range m.seats {
		for _, theirs := range other.seats {
			if client, together := clients.Together(mine.Listing, theirs.Listing); together {
				return client, true
			}
		}
	}
	return clients.Client{}, false
}

func zonesApart(a, b *plan.Plan) bool {
	return a.Profile.Zone != "" && b.Profile.Zone != "" && a.Profile.Zone != b.Profile.Zone
}

// union returns the names of both lists, sorted and each once.
func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// common returns those of some names that a sorted list has too.
func common(names, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return !found
	})
}

func (m *member) sitsBeside(other seat) bool {
	return slices.ContainsFunc(m.seats, func(s seat) bool {
		_, together := clients.Together(s.Listing, other.Listing)
		return together
	})
}
