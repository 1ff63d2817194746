package launcher

import (
	"fmt"

	"corral/launcher/audit"
	"corral/launcher/flow"
	"corral/launcher/guard"
	"corral/launcher/term"
	"corral/sandbox/ondisk"
)

// shareFingerprints joins the other launchers of this client. Every session does,
// since the fingerprints last only while some launcher has them.
func (s *session) shareFingerprints() (leave func()) {
	store, err := flow.Join(s.dirs.Flows(), s.name, s.logLoss)
	if err != nil {
		s.logLoss(fmt.Errorf("no fingerprints can be kept, so text to and from other servers is not noticed: %w", err))
		return func() {}
	}
	s.guard.WatchFlows(store, s.standing)
	return store.Leave
}

func (s *session) logLoss(why error) {
	s.log.Add(audit.Event{Event: audit.Flagged, Kind: audit.Flow, Action: audit.Keep, Reason: term.OneLine(why)})
}

// standing looks for a login each time, since one can come at any point of a session.
func (s *session) standing() guard.Standing {
	profile := s.inForce.Profile
	if !s.private && profile.IsRemote() {
		s.private = ondisk.Exists(s.dirs.Login(s.name))
	}
	return guard.Standing{Profile: profile, Private: s.private}
}
