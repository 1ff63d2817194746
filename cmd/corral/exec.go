package main

import (
	"math"

	"github.com/spf13/cobra"

	"corral/launcher"
)

func (a *app) exec() *cobra.Command {
	return &cobra.Command{
		Use:   "exec NAME -- COMMAND...",
		Short: "Run any command in a server's sandbox",
		Long: `Runs a command with exactly the server's files, hosts and variables. It gets
pipes, never your terminal.`,
		Example: `  corral exec notes -- ls -A ~
  corral exec notes -- curl https://example.com`,
		Args:              a.takes(2, math.MaxInt),
		ValidArgsFunction: names,
		RunE: func(_ *cobra.Command, args []string) (err error) {
			a.status, err = launcher.Exec(a.dirs, args[0], args[1:])
			return err
		},
	}
}
