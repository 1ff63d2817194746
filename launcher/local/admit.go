package local

import (
	"fmt"

	"corral/launcher/plan"
)

// checkPolicy returns why the administrator's policy, as it is now, ends this run under the approval next.
func (s *Server) checkPolicy(next *plan.Plan) error {
	rules, err := next.Admit()
	if err != nil {
		return err
	}
	running := s.launch.Plan // after an update, this is still the older version
	if err := rules.CheckInstall(running.Name, running.Profile, running.Package); err != nil {
		return err
	}
	if rules.OnlyVetted && running.Vetted != next.Vetted && running.Supersedes(next) != "" {
		return fmt.Errorf("it is not the version that is vetted now, which is demanded by %s", rules.Rule("only_vetted"))
	}
	for _, forbidden := range plan.Forbidden(s.launch.Dirs, rules) {
		if s.access.Exposes(forbidden.Path) {
			return fmt.Errorf("it could reach %q, which is now %s", forbidden.Path, forbidden.Why)
		}
	}
	return nil
}
