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
	"corral/launcher/policy"
	"corral/launcher/state"
	"corral/profiles/catalog"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// This file has what the user's answers to access questions do to a session.

// metadataNames lead to the credential services of clouds. Their addresses are never offered either.
var metadataNames = [...]string{"metadata", "metadata.google.internal", "metadata.goog", "instance-data", "instance-data.ec2.internal"}

// loans are what the user has allowed once. They outlast every restart of the server, and are stored nowhere.
type loans struct {
	mu   sync.Mutex // a start reads them without the relay's lock
	list []loan
}

// A loan is of a host, a flow, or a path that was real when the user saw it.
type loan struct{ audit.Allowance }

func isReal(path string) bool {
	real, _, err := sandbox.Trace(path)
	return err == nil && real == path
}

func (l *loans) add(a audit.Allowance) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.list = append(l.list, loan{a})
}

func (l *loans) all() []loan {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.list)
}

// widen returns an approved plan with the loans. It leaves out those that
// lead elsewhere by now, that can no longer be granted, or that the user has dismissed or hidden since.
func (l *loans) widen(dirs state.Dirs, approved *plan.Plan) *plan.Plan {
	for _, lent := range l.all() {
		if lent.isDismissed(dirs, approved) || lent.isHidden(dirs, approved) {
			continue
		}
		if wider, err := lent.addTo(dirs, approved); err == nil {
			approved = wider
		}
	}
	return approved
}

// addTo returns a plan with the loan, unless its path leads elsewhere by now.
func (l loan) addTo(dirs state.Dirs, old *plan.Plan) (*plan.Plan, error) {
	wider, err := amend.Widen(dirs, old, l.Allowance)
	if err != nil {
		return nil, err
	}
	return wider, amend.AsShown(dirs, wider, l.Allowance)
}

// isDismissed reports whether the profile's never names any of what a loan gives.
func (l loan) isDismissed(dirs state.Dirs, approved *plan.Plan) bool {
	if l.IsFlow() {
		return approved.Profile.DismissesFlow(l.Value)
	}
	if l.IsHost() {
		return denials.DismissesAnyOf(approved.Profile, l.Value)
	}
	return slices.ContainsFunc(approved.Profile.DismissedPaths(), func(never string) bool {
		real, _, _ := sandbox.Trace(dirs.Expand(never)) // what is absent is judged by where it would be
		return sandbox.Within(l.Value, real) || sandbox.Within(real, l.Value)
	})
}

// isHidden reports whether the profile's files.deny holds what a loan gives.
func (l loan) isHidden(dirs state.Dirs, approved *plan.Plan) bool {
	return l.IsPath() && slices.ContainsFunc(approved.Profile.Files.Deny, func(hidden string) bool {
		real, _, _ := sandbox.Trace(dirs.Expand(hidden)) // what is absent is judged by where it would be
		return slices.ContainsFunc(l.Parts(), func(part audit.Allowance) bool { return sandbox.Within(part.Value, real) })
	})
}

// IsOpen is part of guard.Grants.
func (s *session) IsOpen(want audit.Allowance) bool {
	s.catchUp()
	if s.inForce.Profile.NoAsk || s.wasRefused(want) {
		return false
	}
	if rules, err := policy.Load(); err != nil || rules.NoAsk {
		return false
	}
	if want.IsHost() {
		if catalog.IsTelemetry(want.Value) || isMetadataName(want.Value) {
			return false
		}
	} else if want.IsPath() && !isReal(want.Value) { // a question shows one name, which must be that of what a yes gives
		return false
	}
	adviser, err := s.adviserFor(want)
	if err != nil {
		return false
	}
	suggested, _ := adviser.Vet(want)
	return suggested == want
}

// IsRefused is part of guard.Grants.
func (s *session) IsRefused(want audit.Allowance) bool {
	return s.wasRefused(want) || loan{want}.isDismissed(s.dirs, s.inForce)
}

// wasRefused reports whether a no of this session holds for a path, or for any of the hosts and ports of a pattern.
func (s *session) wasRefused(want audit.Allowance) bool {
	return slices.ContainsFunc(s.refused, func(old audit.Allowance) bool {
		if old.IsHost() && want.IsHost() {
			return denials.HostsOverlap(old.Value, want.Value)
		}
		return slices.ContainsFunc(want.Parts(), func(part audit.Allowance) bool { return denials.Covers(old, part) })
	})
}

func (s *session) adviserFor(want audit.Allowance) (denials.Adviser, error) {
	adviser := denials.Adviser{Profile: s.inForce.Profile, PrivateHome: s.dirs.PrivateHome(s.name), Since: s.began}
	if !want.IsPath() {
		return adviser, nil
	}
	files, err := s.inForce.Access(s.dirs, plan.Here())
	if err != nil {
		return adviser, err
	}
	adviser.Reach = files.Reach
	return adviser, nil
}

// vetAgain fails if what the user said yes to may be offered no more. The server ran on while they thought.
func (s *session) vetAgain(want audit.Allowance) error {
	s.catchUp()
	adviser, err := s.adviserFor(want)
	if err != nil {
		return err
	}
	suggested, _ := adviser.Vet(want)
	if suggested == want || adviser.Granted(want) {
		return nil
	}
	return hint.Errorf("%q, or the profile, has changed since you were asked", want.Value).
		Hint("run `corral allow %s` to see what can be granted now", s.name)
}

func isMetadataName(pattern string) bool {
	name, _, _ := strings.Cut(pattern, ":")
	return slices.Contains(metadataNames[:], name)
}

// Settle is part of guard.Grants. Hosts are in force when it returns, and files from the restart at the next call.
func (s *session) Settle(want audit.Allowance, choice ask.Choice) error {
	if choice.Grants() {
		if err := s.vetAgain(want); err != nil {
			return err
		}
	}
	if err := s.keep(want, choice); err != nil {
		return err
	}
	s.takeUp()
	event := audit.Event{Event: audit.Approved, Action: string(choice), Target: want.Value, Reason: "the user's answer about " + want.Key}
	if choice.Grants() {
		event.How = audit.InForm
		event.Granted = want.Parts()
	} else {
		event.Event = audit.Denied
		event.Kind = audit.Elicitation
	}
	s.log.Add(event)
	if choice.Grants() && want.IsPath() {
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
		_, err = loan{want}.addTo(s.dirs, s.inForce)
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
