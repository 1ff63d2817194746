package main

import "github.com/spf13/cobra"

func (a *app) remove() *cobra.Command {
	var purge bool
	cmd := &cobra.Command{
		Use:               "remove NAME",
		Short:             "Take a server out of the clients' configs, and forget it",
		Example:           "  corral remove notes\n  corral remove notes --purge",
		Args:              a.takes(1, 1),
		ValidArgsFunction: names,
		RunE:              func(_ *cobra.Command, args []string) error { return a.wrapper().Remove(args[0], purge) },
	}
	cmd.Flags().BoolVar(&purge, "purge", false, "delete its log and the backups that hold its entry too, and ask about its private home")
	a.yesFlag(cmd)
	return cmd
}
