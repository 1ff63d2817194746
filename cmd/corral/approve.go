package main

import (
	"github.com/spf13/cobra"
)

func (a *app) approve() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve NAME",
		Short: "Review a server's command and access",
		Long: `Shows the whole command and all that it can reach, and asks. Later it shows only
what has changed. Nothing runs until its profile is approved.`,
		Example: `  corral approve notes
  corral approve notes --yes   in a script`,
		Args:              a.takes(1, 1),
		ValidArgsFunction: names,
		RunE: func(_ *cobra.Command, args []string) error {
			return a.review().Approve(args[0])
		},
	}
	a.yesFlag(cmd)
	return cmd
}
