package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"corral/launcher/approval"
	"corral/launcher/display"
	"corral/launcher/doctor"
	"corral/profiles"
)

func (a *app) show() *cobra.Command {
	return &cobra.Command{
		Use:               "show NAME",
		Short:             "Show what a server can reach",
		Example:           "  corral show notes",
		Args:              a.takes(1, 1),
		ValidArgsFunction: names,
		RunE: func(_ *cobra.Command, args []string) error {
			name := args[0]
			profile, err := profiles.Load(a.dirs.Profiles(), name)
			if err != nil {
				return err
			}
			plan, unapproved := approval.Current(a.dirs, name)
			if unapproved == nil {
				_, unapproved = plan.Access(a.dirs, approval.Place{})
			}
			state := "is approved"
			if unapproved != nil {
				state = fmt.Sprintf("is not approved as it stands; `corral approve %s` would allow this", name)
				if plan, err = approval.NewPlan(a.dirs, name, profile, nil, os.LookupEnv); err != nil {
					return err
				}
			}
			a.screen.Say(display.Bold, fmt.Sprintf("%q (%s) %s.", name, a.dirs.Abbreviate(a.dirs.Profile(name)), state))
			a.screen.Gap()
			plan.Show(a.screen, a.dirs)
			a.screen.Gap()
			a.screen.Say(display.Plain, "Limits in force: "+doctor.Limits(profile.Limits)+".")
			return nil
		},
	}
}
