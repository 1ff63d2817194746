package main

import (
	"github.com/spf13/cobra"

	"corral/launcher/audit"
)

func (a *app) allow() *cobra.Command {
	values := make([][]string, len(audit.Flags))
	cmd := &cobra.Command{
		Use:   "allow NAME",
		Short: "Widen a profile; with no flag, go through its denials",
		Long: `Adds to the profile in place, shows the change, and approves only that. A running
server can reach a new host at once; for new files, corral restarts it at its next call.`,
		Example: `  corral allow notes
  corral allow notes --read ~/templates --host api.example.com`,
		Args:              a.takes(1, 1),
		ValidArgsFunction: names,
		RunE: func(_ *cobra.Command, args []string) error {
			r := a.review()
			var additions []audit.Allowance
			for i, flag := range audit.Flags {
				for _, value := range values[i] {
					addition, err := r.Requested(flag.Key, value)
					if err != nil {
						return err
					}
					additions = append(additions, addition)
				}
			}
			return r.Allow(args[0], additions)
		},
	}
	for i, flag := range audit.Flags {
		cmd.Flags().StringArrayVar(&values[i], flag.Name, nil, flag.Usage)
	}
	a.yesFlag(cmd)
	return cmd
}
