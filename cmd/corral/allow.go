package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"corral/launcher/amend"
	"corral/launcher/audit"
)

func (a *app) allow() *cobra.Command {
	var secret amend.Secret
	cmd := &cobra.Command{
		Use:   "allow [NAME]",
		Short: "Widen a profile; with no flag, go through what was refused",
		Long: `Adds to the profile in place, shows the change, and approves only that. A running
server can reach a new host at once; for new files, corral restarts it at its next call.
With no name, it goes through the waiting questions and the denials of all servers.`,
		Example: `  corral allow
  corral allow notes --read ~/templates --host api.example.com
  corral allow linter --workspace ~/src
  corral allow fetch --flow-from notes
  corral allow mail --secret MAIL_TOKEN --host api.acme.com`,
		Args:              a.takes(0, 2),
		ValidArgsFunction: names,
	}
	grants := addGrantFlags(cmd)
	cmd.Flags().StringVar(&secret.Variable, "secret", "", "a `variable` for which the server gets a stand-in; goes with --host")
	cmd.Flags().StringVar(&secret.Header, "header", "", "the `name` of the header that carries the secret (default Authorization)")
	cmd.Flags().StringVar(&secret.Query, "query", "", "the query `key` that carries the secret")
	cmd.MarkFlagsMutuallyExclusive("header", "query")
	a.yesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r := a.review()
		additions, err := grants.allowances(r, args)
		if err != nil {
			return usage(cmd, err)
		}
		isSecret := cmd.Flags().Changed("secret")
		namesGrant := isSecret || len(additions) > 0
		switch {
		case !isSecret && secret.Header+secret.Query != "":
			return usage(cmd, errors.New("--header and --query go with --secret"))
		case len(args) == 0 && namesGrant:
			return usage(cmd, errors.New("name the server that is to have this"))
		case len(args) == 0:
			return r.AllowAll()
		case !isSecret:
			return r.Allow(args[0], additions)
		case slices.ContainsFunc(additions, func(a audit.Allowance) bool { return !a.IsHost() }):
			return usage(cmd, errors.New("--secret goes with hosts only"))
		}
		secret.Hosts = additions
		return r.AllowSecret(args[0], secret)
	}
	return cmd
}
