package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"corral/launcher/ask"
	"corral/launcher/pins"
	"corral/launcher/review"
	"corral/launcher/term"
)

func (a *app) confirm() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "confirm",
		Short: "Allow one waiting call, once",
		Long: `Some calls need your word, and some clients cannot ask. This shows the newest such
call. If you allow it, the model can make exactly that call, once, within ten minutes.`,
		Example: "  corral confirm",
		Args:    a.takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			waiting := ask.Waiting(a.dirs)
			for _, call := range waiting {
				a.screen.Say(term.Bold, fmt.Sprintf("At %s the model wanted the server %q to run %s.", call.Time.Local().Format(time.TimeOnly), call.Server, call.Name))
				a.screen.Say(term.Plain, "You are asked because "+call.Why+".")
				a.screen.Gap()
				for _, f := range pins.Fields(call.Arguments) {
					f.Show(a.screen, term.Plain, "")
				}
				switch yes, err := a.screen.Ask("Allow this call once?"); {
				case err != nil:
					return err
				case yes:
					if err := call.Allow(a.dirs); err != nil {
						return err
					}
					a.screen.Say(term.Green, "Allowed. Have the model make the same call again.")
					return nil
				}
				call.Drop(a.dirs)
			}
			if len(waiting) > 0 {
				return review.ErrDeclined
			}
			a.screen.Say(term.Plain, "No call is waiting.")
			return nil
		},
	}
	a.yesFlag(cmd)
	return cmd
}
