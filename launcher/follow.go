package launcher

import (
	"time"

	"corral/launcher/ask"
	"corral/launcher/local"
	"corral/launcher/plan"
	"corral/launcher/policy"
	"corral/launcher/state"
)

// follow takes up each change of the approval, the pins or the zone.
func (s *session) follow() {
	ask.Waiting(s.dirs) // for what it deletes
	go watchPolicy(s.name, func() { go s.relay.Do(s.catchUp) })
	for range s.presence.Changes {
		go s.relay.Do(s.takeUp) // a client that does not read must not delay the next
	}
}

// watchPolicy calls changed after a first wait, and then whenever the administrator's files have changed.
// It polls, since nobody announces that, and a user has few inotify instances. That is all that
// an idle launcher does, so it looks less often on a machine that has no such files.
func watchPolicy(name string, changed func()) {
	const often, seldom = time.Second, 5 * time.Second
	last := "not yet seen"
	for {
		if last == "" {
			time.Sleep(seldom)
		} else {
			time.Sleep(often)
		}
		if now := policy.Stamp(name); now != last {
			last = now
			changed()
		}
	}
}

// approvalStamp changes when a server's approval does, or the policy that binds it.
func approvalStamp(dirs state.Dirs, name string) string {
	return state.Stamp(dirs.Approval(name)) + policy.Stamp(name)
}

// catchUp is for a call that comes between a new approval and the news of it.
func (s *session) catchUp() {
	if approvalStamp(s.dirs, s.name) != s.approval {
		s.takeUp()
	}
}

// takeUp applies the records as they are now to the server, the guard and the next start.
func (s *session) takeUp() {
	s.approval = approvalStamp(s.dirs, s.name)
	// Read apart from prepare: a server that runs must follow its approval even when no other could start.
	next, err := plan.Recorded(s.dirs, s.name)
	if err != nil {
		if s.run != nil {
			s.run.Follow(nil)
		}
		s.end(ending{status: local.NotStarted, why: s.stopped(plan.ErrUnapproved)})
		return
	}
	s.inForce = s.loans.widen(s.dirs, next)
	s.private = s.private || s.inForce.HasPrivateAccess()
	if s.run != nil {
		s.run.Follow(s.inForce)
	}
	// If no other run could start, as under a profile with edits that are not approved, the one that there is is kept.
	if launch, err := s.prepare(); err == nil {
		s.launch = launch
		if s.run != nil {
			s.run.superseded = s.run.launch.Plan.Supersedes(launch.Plan)
		}
	}
	s.armIdle()
	s.guard.Reload(next.Profile)
}
