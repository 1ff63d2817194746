package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// ChooseZone turns off the servers of every other zone.
func (r Review) ChooseZone(zone string) error {
	if zone == "" || r.serversByZone()[zone] == nil {
		return hint.Errorf("no approved profile is in the zone %q", zone).
			Hint("`corral zone` lists the zones; set zone in a profile, and approve it")
	}
	return r.switchZone(zone)
}

// ChooseNoZone turns all servers on.
func (r Review) ChooseNoZone() error { return r.switchZone("") }

func (r Review) switchZone(zone string) error {
	if err := r.Dirs.SetZone(zone); err != nil {
		return err
	}
	err := r.ShowZones()
	r.Screen.Say(term.Yellow, "Start a new chat: what the model has read stays in the old one.")
	return err
}

// ShowZones prints the servers of each zone, and whether they are on.
func (r Review) ShowZones() error {
	active, err := r.Dirs.Zone()
	if err != nil {
		return hint.Errorf("%w, so every server with a zone is off", err).
			Hint("choose again, with `corral zone ZONE` or `corral zone --all`")
	}
	r.Screen.Say(term.Bold, "Zone: "+cmp.Or(active, "none chosen, so all servers are on"))
	servers := r.serversByZone()
	for _, zone := range slices.Sorted(maps.Keys(servers)) {
		label := "  off  "
		if zone == "" || active == "" || zone == active {
			label = "  on   "
		}
		r.Screen.Item(term.Plain, label, cmp.Or(zone, "(no zone)")+": "+strings.Join(servers[zone], ", "))
	}
	return nil
}

func (r Review) serversByZone() map[string][]string {
	servers := map[string][]string{}
	for _, resolved := range plan.Others(r.Dirs, "") {
		servers[resolved.Profile.Zone] = append(servers[resolved.Profile.Zone], resolved.Name)
	}
	return servers
}
