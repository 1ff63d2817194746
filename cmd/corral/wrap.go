package main

import (
	"math"

	"github.com/spf13/cobra"

	"corral/launcher/clients/wrap"
)

func (a *app) wrapper() wrap.Wrapper { return wrap.New(a.review()) }

func (a *app) wrap() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "wrap [FILE...]",
		Short: "Confine the servers in your clients' configs",
		Long: `Finds the configs of your MCP clients, at user level and in this folder. It shows
the command and access, or the URL, of each server, and asks once. Then it installs and
tries them unattended, and asks once about their tools and what else they need.
Only then does it point the entries at corral. If two servers of one client
offer a tool of the same name, it proposes prefixes. A table says how each ended.

A .mcp.json that git tracks stays as it is: its servers are confined by overrides
in Claude Code's local scope.`,
		Example: `  corral wrap --dry-run
  corral wrap
  corral wrap .mcp.json   edits the file even if git tracks it`,
		Args: a.takes(0, math.MaxInt),
		RunE: func(_ *cobra.Command, args []string) error { return a.wrapper().Wrap(args, dryRun) },
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the profiles, and change nothing")
	a.yesFlag(cmd)
	return cmd
}
