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
	start, err := parseSince(o.since)
	if err != nil {
		return err
	}
	if len(args) == 1 && !slices.Contains(a.logged(), args[0]) {
		if _, err := profiles.Load(a.dirs.Profiles(), args[0]); err != nil {
			return err
		}
	}
	readers, printer := map[string]*audit.Reader{}, audit.Printer{Screen: a.screen}
	for ; ; time.Sleep(200 * time.Millisecond) {
		servers := args
		if len(args) == 0 {
			servers = a.logged()
		}
		var events []audit.Event
		for _, server := range servers {
			if readers[server] == nil {
				readers[server] = audit.NewReader(a.dirs.Logs(), server)
			}
			more, err := readers[server].Next()
			if err != nil {
				return err
			}
			if torn := &readers[server].Torn; *torn > 0 {
				fmt.Fprintf(os.Stderr, "corral: skipped %d unreadable lines in the log of %q\n", *torn, server)
				*torn = 0
			}
			events = append(events, slices.DeleteFunc(more, func(e audit.Event) bool { return o.denied && !e.Evidence() || e.Time.Before(start) })...)
		}
		if o.denied && !o.json {
			events = audit.Group(events)
		}
		for _, e := range audit.Merge(events) {
			if !o.json {
				printer.Print(e)
			} else if err := e.WriteJSON(os.Stdout); err != nil {
				return err
			}
		}
		if !o.follow {
			if len(events) == 0 && !o.json {
				a.screen.Say(term.Plain, "Nothing of that kind is in the log.")
			}
			return nil
		}
	}
}

// logged returns the servers that have a log.
func (a *app) logged() (servers []string) {
	dirs, _ := os.ReadDir(a.dirs.Logs()) // no folder, no logs
	for _, dir := range dirs {
		if dir.IsDir() {
			servers = append(servers, dir.Name())
		}
	}
	return servers
}

func parseSince(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return time.Now().AddDate(0, 0, -int(days)), nil
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return time.Now().Add(-d), nil
	}
	return time.Time{}, hint.Errorf("--since %q is not a duration", text).
		Hint("write it like 30m, 2h or 7d")
}
