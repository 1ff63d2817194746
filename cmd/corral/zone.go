package main

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

func (a *app) zone() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "zone [ZONE]",
		Short: "Switch trust zone, or show the zones",
		Long: `A server of another zone, running or not, offers the model nothing and takes no
calls. Servers with no zone are always on, and with none chosen, all are.`,
		Example: "  corral zone clients\n  corral zone --all",
		Args:    a.takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			zones := map[string][]string{}
			for _, resolved := range plan.Others(a.dirs, "") {
				zones[resolved.Profile.Zone] = append(zones[resolved.Profile.Zone], resolved.Name)
			}
			switch chosen := append(args, "")[0]; {
			case all && len(args) > 0:
				return usage(cmd, errors.New("give a zone or --all, not both"))
			case len(args) > 0 && (chosen == "" || zones[chosen] == nil):
				return hint.Errorf("no approved profile is in the zone %q", chosen).
					Hint("`corral zone` lists the zones; set zone in a profile, and approve it")
			case all || len(args) > 0:
				if err := a.dirs.SetZone(chosen); err != nil {
					return err
				}
				defer a.screen.Say(term.Yellow, "Start a new chat: what the model has read stays in the old one.")
			}
			active, err := a.dirs.Zone()
			if err != nil {
				return hint.Errorf("%w, so every server with a zone is off", err).
					Hint("choose again, with `corral zone ZONE` or `corral zone --all`")
			}
			a.screen.Say(term.Bold, "Zone: "+cmp.Or(active, "none chosen, so all servers are on"))
			for _, zone := range slices.Sorted(maps.Keys(zones)) {
				state := map[bool]string{true: "on ", false: "off"}[zone == "" || active == "" || zone == active]
				a.screen.Item(term.Plain, "  "+state+"  ", cmp.Or(zone, "(no zone)")+": "+strings.Join(zones[zone], ", "))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "choose no zone, so that all servers are on")
	return cmd
}
