package main

import (
	"github.com/spf13/cobra"

	"corral/launcher/doctor"
)

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine, and your profiles and clients",
		Long: `Runs a trial command in a sandbox and reports on each layer. For an obstacle it
names the cause and the cure. It also checks profiles, approvals, file modes and
the entries that run corral, and fails if any check does.`,
		Example: "  corral doctor",
		Args:    a.takes(0, 0),
		RunE:    func(*cobra.Command, []string) error { return doctor.Run(a.wrapper()) },
	}
}
