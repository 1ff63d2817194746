package main

import "github.com/spf13/cobra"

func (a *app) update() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update NAME",
		Short: "Move a server's package pin",
		Long: `Installs the newest version that the profile's command allows, asks, and tries it.
Until you agree, the old version goes on working.`,
		Example:           "  corral update notes",
		Args:              a.takes(1, 1),
		ValidArgsFunction: names,
		RunE:              func(_ *cobra.Command, args []string) error { return a.review().Update(args[0]) },
	}
	a.yesFlag(cmd)
	return cmd
}
