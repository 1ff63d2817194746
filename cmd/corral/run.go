package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"corral/launcher"
	"corral/launcher/clients/wrap"
	"corral/launcher/plan"
	"corral/launcher/review"
	"corral/launcher/state"
)

func (a *app) run() *cobra.Command {
	return &cobra.Command{
		Use:   "run NAME",
		Short: "Run an approved server; this is what a client's config calls",
		Long: `Starts the server in its sandbox and relays stdio. It never asks anything. It
exits as the server did, or with 125 if it could not start it.`,
		Example:           `  {"mcpServers": {"notes": {"command": "corral", "args": ["run", "notes"]}}}`,
		ValidArgsFunction: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				a.status = launcher.Refuse(usage(cmd, fmt.Errorf("usage: %s", cmd.UseLine())))
			} else if err := checkProject(args[0]); err != nil {
				a.status = launcher.Refuse(err)
			} else {
				a.status = launcher.Run(args[0])
			}
			return nil
		},
	}
}

// checkProject refuses a launch that a project's unapproved entry may have asked for.
func checkProject(name string) error {
	if xterm.IsTerminal(int(os.Stdin.Fd())) { // the user typed it
		return nil
	}
	dirs, err := state.Locate()
	if err != nil {
		return err
	}
	return wrap.New(review.Review{Dirs: dirs, Lookup: os.LookupEnv, Place: plan.Here()}).CheckLaunch(name)
}
