package main

import (
	"errors"

	"github.com/spf13/cobra"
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
			switch {
			case all && len(args) > 0:
				return usage(cmd, errors.New("give a zone or --all, not both"))
			case all:
				return a.review().ChooseNoZone()
			case len(args) > 0:
				return a.review().ChooseZone(args[0])
			default:
				return a.review().ShowZones()
			}
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "choose no zone, so that all servers are on")
	return cmd
}
