package main

import (
	"errors"

	"github.com/spf13/cobra"

	"corral/launcher/audit"
)

func (a *app) deny() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deny NAME",
		Short: "Take a grant back, or dismiss a suggestion",
		Long: `Takes the host, port, flow or path out of the profile, and adds it to its "never", so that
corral neither suggests it nor asks about it. Inside a wider grant, --read hides the path
and --write makes it read-only. It applies at once; "corral allow" gives it again.`,
		Example: `  corral deny notes --host stats.example.com
  corral deny notes --write ~/notes/archive`,
		Args:              a.takes(1, 2),
		ValidArgsFunction: names,
	}
	grants := addGrantFlags(cmd, audit.AllowProgram, audit.AllowWorkspaceWrite)
	cmd.Flags().Lookup("read").Usage = "a `path` that it is neither to read nor to write"
	cmd.Flags().Lookup("write").Usage = "a `path` that it is not to write"
	cmd.Flags().Lookup("workspace").Usage = "a `folder` whose projects it is not to have"
	cmd.Flags().Lookup("listen").Usage = "a `port` that is not to lead to it"
	cmd.Flags().Lookup("flow-from").Usage = "a `server` whose text is not to be sent to it"
	a.yesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r := a.review()
		unwanted, err := grants.allowances(r, args)
		if err != nil {
			return usage(cmd, err)
		}
		if len(unwanted) == 0 {
			return usage(cmd, errors.New("name what to deny, with --host, --listen, --flow-from, --read or --write"))
		}
		return r.Deny(args[0], unwanted)
	}
	return cmd
}
