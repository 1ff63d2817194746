package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"corral/launcher/audit"
	"corral/launcher/display"
	"corral/profiles"
)

func (a *app) logs() *cobra.Command {
	var denied, asJSON bool
	cmd := &cobra.Command{
		Use:   "logs [NAME]",
		Short: "Show what happened, and what was refused",
		Example: `  corral logs notes --denied
  corral logs --json | jq .target`,
		Args:              a.takes(0, 1),
		ValidArgsFunction: names,
		RunE: func(_ *cobra.Command, args []string) error {
			servers, err := a.logged(args)
			if err != nil {
				return err
			}
			var events []audit.Event
			for _, server := range servers {
				more, torn, err := audit.Read(a.dirs.Logs(), server)
				if err != nil {
					return err
				}
				if events = append(events, more...); torn > 0 {
					fmt.Fprintf(os.Stderr, "corral: skipped %d unreadable lines in the log of %q\n", torn, server)
				}
			}
			events = slices.DeleteFunc(audit.Merge(events), func(e audit.Event) bool { return denied && !e.Evidence() })
			if len(events) == 0 && !asJSON {
				a.screen.Say(display.Plain, "Nothing of that kind is in the log.")
			}
			printer := audit.Printer{Screen: a.screen}
			for _, e := range events {
				if !asJSON {
					printer.Print(e)
				} else if err := e.WriteJSON(os.Stdout); err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&denied, "denied", false, "only what was refused or flagged")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON Lines")
	return cmd
}

// logged returns the server that args name, or all that have a log.
func (a *app) logged(args []string) (servers []string, err error) {
	dirs, _ := os.ReadDir(a.dirs.Logs()) // no folder, no logs
	for _, dir := range dirs {
		servers = append(servers, filepath.Base(dir.Name()))
	}
	if len(args) == 1 && !slices.Contains(servers, args[0]) {
		_, err = profiles.Load(a.dirs.Profiles(), args[0])
	}
	if len(args) == 1 {
		servers = args
	}
	return servers, err
}
