package main

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"corral/launcher/audit"
	"corral/sandbox/egress"
)

func (a *app) allow() *cobra.Command {
	values := make([][]string, len(audit.Flags))
	cmd := &cobra.Command{
		Use:   "allow NAME",
		Short: "Widen a profile; with no flag, go through its denials",
		Long: `Adds to the profile in place, shows the change, and approves only that. A running
server can reach a new host at once; it needs a restart to see new files.`,
		Example: `  corral allow notes
  corral allow notes --read ~/templates --host api.example.com`,
		Args:              a.takes(1, 1),
		ValidArgsFunction: names,
		RunE: func(_ *cobra.Command, args []string) (err error) {
			var additions []audit.Allowance
			for i, flag := range audit.Flags {
				for _, value := range values[i] {
					key := flag.Key
					switch {
					case key == audit.AllowHost:
						// localhost and private addresses have only the one meaning.
						_, public := egress.ParseHost(value, false)
						if _, private := egress.ParseHost(value, true); public != nil && private == nil {
							key = audit.AllowPrivate
						}
					case key == audit.AllowPrivate, key == audit.AllowProgram && !strings.Contains(value, "/"), value == "":
					default:
						if value, err = filepath.Abs(a.dirs.Expand(value)); err != nil {
							return err
						}
					}
					additions = append(additions, audit.Allowance{Key: key, Value: value})
				}
			}
			return a.review().Allow(args[0], additions)
		},
	}
	for i, flag := range audit.Flags {
		cmd.Flags().StringArrayVar(&values[i], flag.Name, nil, flag.Usage)
	}
	a.yesFlag(cmd)
	return cmd
}
