package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"corral/launcher/clients/wrap"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

func (a *app) list() *cobra.Command {
	var check, asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List every server of every client, and whether it is confined and running",
		Example: "  corral list\n  corral list --check --json",
		Args:    a.takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			servers := a.adopter().Inventory()
			if asJSON {
				text, err := json.Marshal(servers, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
				if err != nil {
					return err
				}
				fmt.Fprintln(os.Stdout, term.JSON(text))
			} else {
				a.printServers(servers)
			}
			for _, warning := range a.adopter().Warnings(servers) {
				if asJSON {
					fmt.Fprintln(os.Stderr, "corral: "+term.Text(warning))
				} else {
					a.screen.Item(term.Red, "! ", warning)
				}
			}
			if failing := slices.DeleteFunc(servers, func(s wrap.Server) bool { return !s.Fails() }); check && len(failing) > 0 {
				return hint.Errorf("%d unwrapped, unapproved, broken, overdue or unreadable", len(failing)).
					Hint("`corral wrap` and `corral approve NAME` mend the first two")
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&check, "check", false, "fail if a local server is unwrapped, unapproved, broken or overdue, or a config is unreadable")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func (a *app) printServers(servers []wrap.Server) {
	if len(servers) == 0 {
		a.screen.Say(term.Plain, "No servers were found. To add one: corral add NAME -- COMMAND...")
	}
	width := 0
	for _, s := range servers {
		width = max(width, min(len(s.Name), 24))
	}
	for i, s := range servers {
		if i == 0 || s.File != servers[i-1].File {
			a.screen.Say(term.Bold, cmp.Or(strings.TrimSpace(s.Client+"  "+a.dirs.Abbreviate(s.File)), "In no client"))
		}
		parts := []string{fmt.Sprintf("%-10s", s.State), s.Version}
		add := func(label, value string) {
			if value != "" {
				parts = append(parts, label+value)
			}
		}
		if s.Running > 0 {
			parts = append(parts, "running")
		}
		if s.Profile != s.Name {
			add("profile ", s.Profile)
		}
		add("zone ", s.Zone)
		add("owner ", s.Owner)
		if s.Overdue {
			add("review OVERDUE since ", s.ReviewBy)
		} else {
			add("review by ", s.ReviewBy)
		}
		add("", s.Note)
		style := term.Plain
		if s.Fails() {
			style = term.Yellow
		}
		text := strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ")
		a.screen.Item(style, fmt.Sprintf("  %-*s  ", width, s.Name), strings.TrimSpace(text))
	}
}
