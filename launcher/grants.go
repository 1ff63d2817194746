package launcher

import (
	"slices"
	"strings"
	"sync"

	"corral/launcher/amend"
	"corral/launcher/ask"
	"corral/launcher/audit"
	"corral/launcher/denials"
	"corral/launcher/plan"
	"corral/launcher/state"
	"corral/profiles/catalog"
	"corral/sandbox"
)

// This file has what the user's answers to access questions do to a session.

// metadataNames lead to the credential services of clouds. Their addresses are never offered either.
var metadataNames = [...]string{"metadata", "metadata.google.internal", "metadata.goog", "instance-data", "instance-data.ec2.internal"}

// loans are what the user has allowed once. They outlast every restart of the server, and are stored nowhere.
type loans struct {
	mu   sync.Mutex // a start reads them without the relay's lock
	list []loan
}

type loan struct {
	audit.Allowance
	real string // where a path led when the user saw it
}

func realPath(a audit.Allowance) string {
	if a.IsHost() {
		return ""
	}
	real, _, _ := sandbox.Trace(a.Value) // one that has gone fails to be granted
	return real
}

func (l *loans) add(a audit.Allowance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list = append(l.list, loan{a, realPath(a)})
}

func (l *loans) all() []loan {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.list)
}

// widen returns an approved plan with the loans. It leaves out those that
// lead elsewhere by now, that can no longer be granted, or that the user has dismissed since.
func (l *loans) widen(dirs state.Dirs, approved *plan.Plan) *plan.Plan {
	for _, lent := range l.all() {
		if realPath(lent.Allowance) != lent.real || lent.isDismissed(dirs, approved) {
			continue
		}
		if wider, err := amend.Widen(dirs, approved, lent.Allowance); err == nil {
			approved = wider
		}
	}
	return approved
}

// isDismissed reports whether the profile's never names any of what a loan gives.
func (l loan) isDismissed(dirs state.Dirs, approved *plan.Plan) bool {
	if l.IsHost() {
		return approved.Profile.DismissesHost(l.Value)
	}
	return slices.ContainsFunc(approved.Profile.DismissedPaths(), func(never string) bool {
		real, _, _ := sandbox.Trace(dirs.Expand(never)) // what is absent is judged by where it would be
		return sandbox.Within(l.real, real) || sandbox.Within(real, l.real)
	})
}

// IsOpen is part of guard.Grants.
func (s *session) IsOpen(want audit.Allowance) bool {
	s.catchUp()
	refused := slices.ContainsFunc(s.refused, func(old audit.Allowance) bool { return denials.Covers(old, want) })
	if s.inForce.Profile.NoAsk || refused {
		return false
	}
	adviser := denials.Adviser{Profile: s.inForce.Profile, PrivateHome: s.dirs.PrivateHome(s.name)}
	if want.IsHost() {
		if catalog.IsTelemetry(want.Value) || isMetadataName(want.Value) {
			return false
		}
	} else {
		files, err := s.inForce.Access(s.dirs, plan.Here())
		if err != nil {
			return false
		}
		adviser.Reach = files.Reach
	}
	suggested, _ := adviser.Vet(want)
	return suggested == want
}

func isMetadataName(pattern string) bool {
	name, _, _ := strings.Cut(pattern, ":")
	return slices.Contains(metadataNames[:], name)
}

// Settle is part of guard.Grants. Hosts are in force when it returns, and files from the restart at the next call.
func (s *session) Settle(want audit.Allowance, choice ask.Choice) error {
	if err := s.keep(want, choice); err != nil {
		return err
	}
	s.takeUp()
	event := audit.Event{Event: audit.Approved, Action: string(choice), Target: want.Value, Reason: "the user's answer about " + want.Key}
	if !choice.Grants() {
		event.Event = audit.Denied
		event.Kind = audit.Elicitation
	}
	s.log.Add(event)
	if choice.Grants() && !want.IsHost() {
		_, err := s.prepare() // as under a profile with edits that are not approved, there may be no restart
		return err
	}
	return nil
}

// keep records a choice, in the profile or for this session.
func (s *session) keep(want audit.Allowance, choice ask.Choice) (err error) {
	switch choice {
	case ask.Always:
		_, err = amend.Allow(s.dirs, s.name, want)
	case ask.Once:
		_, err = amend.Widen(s.dirs, s.inForce, want)
		if err == nil {
			s.loans.add(want)
		}
	case ask.Never:
		s.refused = append(s.refused, want)
		_, err = amend.Never(s.dirs, s.name, want)
	default:
		s.refused = append(s.refused, want)
	}
	return err
}
