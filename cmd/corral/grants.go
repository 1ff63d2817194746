package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"corral/launcher/audit"
	"corral/launcher/review"
)

// thisFolder is the value of a workspace flag that is given none.
const thisFolder = "."

// grantFlags hold the values of the flags that `allow` and `deny` share, in the order of audit.Flags.
type grantFlags [][]string

func addGrantFlags(cmd *cobra.Command, leftOut ...string) grantFlags {
	values := make(grantFlags, len(audit.Flags))
	for i, flag := range audit.Flags {
		if slices.Contains(leftOut, flag.Key) {
			continue
		}
		cmd.Flags().StringArrayVar(&values[i], flag.Name, nil, flag.Usage)
		if (audit.Allowance{Key: flag.Key}).IsWorkspace() {
			cmd.Flags().Lookup(flag.Name).NoOptDefVal = thisFolder
		}
	}
	return values
}

// allowances returns what the flags name. The folder of `--workspace DIR` arrives
// as an argument after the server's name, since that flag's value is optional.
func (g grantFlags) allowances(r review.Review, args []string) (all []audit.Allowance, err error) {
	folders := args[min(1, len(args)):]
	for i, flag := range audit.Flags {
		for _, value := range g[i] {
			isBare := audit.Allowance{Key: flag.Key}.IsWorkspace() && value == thisFolder
			if isBare && len(folders) > 0 {
				value = folders[0]
				folders = folders[1:]
			}
			allowance, err := r.Requested(flag.Key, value)
			if err != nil {
				return nil, err
			}
			all = append(all, allowance)
		}
	}
	if len(folders) > 0 {
		return nil, fmt.Errorf("%q follows no flag", folders[0])
	}
	return all, nil
}
