package launcher

import (
	"errors"
	"fmt"

	"corral/launcher/approval"
	"corral/launcher/audit"
	"corral/launcher/display"
	"corral/launcher/store"
	"corral/profiles"
)

// ErrDeclined is the user's no.
var ErrDeclined = errors.New("not approved; nothing has changed")

// Approve shows the named profile's command and access, or what has changed, and asks.
func Approve(s *display.Screen, dirs store.Dirs, name string) error {
	profile, err := profiles.Load(dirs.Profiles(), name)
	if err != nil {
		return err
	}
	plan, err := approval.NewPlan(dirs, name, profile)
	if err != nil {
		return err
	}
	old, err := approval.Recorded(dirs, name)
	switch {
	case errors.Is(err, store.ErrNewer):
		return err
	case err != nil:
		s.Say(display.Bold, fmt.Sprintf("Approving %q lets this command run code on your machine.", name))
		s.Say(display.Plain, "It may be dangerous. It can reach what is listed here and the system's programs, and nothing else.")
		s.Gap()
		plan.Show(s, dirs)
	case plan.Differs(old, dirs):
		s.Say(display.Bold, fmt.Sprintf("%q has changed since it was approved. It runs code on your machine.", name))
		s.Gap()
		plan.ShowChange(s, dirs, old)
	default:
		s.Say(display.Plain, fmt.Sprintf("The command and access of %q are approved, and have not changed.", name))
		return plan.Save(dirs) // the links to its program may have
	}
	if yes, err := s.Ask("Approve this command and its access?"); err != nil {
		return err
	} else if !yes {
		return ErrDeclined
	}
	if err := plan.Save(dirs); err != nil {
		return err
	}
	log := OpenLog(dirs, name)
	defer log.Close()
	log.Add(audit.Event{Event: audit.Approved, Action: "command", Target: plan.Program})
	s.Say(display.Green, fmt.Sprintf("Approved. A client starts it with: corral run %s", name))
	return nil
}
