package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"corral/launcher/audit"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

type logOptions struct {
	denied, json, follow bool
	since                string
}

func (a *app) logs() *cobra.Command {
	var o logOptions
	cmd := &cobra.Command{
		Use:   "logs [NAME]",
		Short: "Show what happened, and what was refused",
		Long:  "Shows one server's log, or all of them together. Each denial comes with the command that would allow it.",
		Example: `  corral logs notes --denied
  corral logs --since 2h --follow
  corral logs --json | jq .target`,
		Args:              a.takes(0, 1),
		ValidArgsFunction: names,
		RunE:              func(_ *cobra.Command, args []string) error { return a.printLogs(args, o) },
	}
	cmd.Flags().BoolVar(&o.denied, "denied", false, "only what was refused or flagged")
	cmd.Flags().BoolVar(&o.json, "json", false, "print JSON Lines")
	cmd.Flags().BoolVarP(&o.follow, "follow", "f", false, "go on printing new events")
	cmd.Flags().StringVar(&o.since, "since", "", "only the last `duration`, such as 30m, 2h or 7d")
	return cmd
}

func (a *app) printLogs(args []string, o logOptions) error {
	const pollEvery = 200 * time.Millisecond
	since, err := parseSince(o.since)
	if err != nil {
		return err
	}
	query := audit.Query{Logs: a.dirs.Logs(), Since: since, OnlyEvidence: o.denied, Skipped: printSkipped}
	if len(args) == 1 {
		query.Server = args[0]
		if err := a.checkKnown(query.Server); err != nil {
			return err
		}
	}
	printer := &audit.Printer{Screen: a.screen}
	for {
		events, err := query.Next()
		if err != nil {
			return err
		}
		events = foldRepeats(events, o)
		if !o.json { // a program gets what was recorded
			a.review().Revise(events)
		}
		if err := printEvents(printer, events, o); err != nil {
			return err
		}
		if !o.follow {
			if len(events) == 0 && !o.json {
				a.screen.Say(term.Plain, "Nothing of that kind is in the log.")
			}
			return nil
		}
		time.Sleep(pollEvery)
	}
}

// checkKnown refuses a name with neither a log nor a profile. A log outlives its profile.
func (a *app) checkKnown(name string) error {
	if slices.Contains(audit.Logged(a.dirs.Logs()), name) {
		return nil
	}
	_, err := profiles.Load(a.dirs.Profiles(), name)
	return err
}

func printSkipped(server string, lines int) {
	fmt.Fprintf(os.Stderr, "corral: skipped %d unreadable lines in the log of %q\n", lines, server)
}

func foldRepeats(events []audit.Event, o logOptions) []audit.Event {
	if o.denied && !o.json {
		return audit.Group(events)
	}
	return audit.Merge(events)
}

func printEvents(printer *audit.Printer, events []audit.Event, o logOptions) error {
	for _, e := range events {
		if !o.json {
			printer.Print(e)
		} else if err := e.WriteJSON(os.Stdout); err != nil {
			return err
		}
	}
	return nil
}

func parseSince(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	number, inDays := strings.CutSuffix(text, "d")
	if days, err := strconv.ParseUint(number, 10, 16); inDays && err == nil {
		return time.Now().AddDate(0, 0, -int(days)), nil
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return time.Now().Add(-d), nil
	}
	return time.Time{}, hint.Errorf("--since %q is not a duration", text).
		Hint("write it like 30m, 2h or 7d")
}
