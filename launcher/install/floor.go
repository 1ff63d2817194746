package install

import (
	"strings"
	"time"

	"corral/sandbox/hint"
)

// A Floor is a minimum age that nothing of the user's lowers: no setting, no exemption and no exact version.
type Floor struct {
	Age  time.Duration // 0 for none
	Rule string        // names it in messages
}

// hasFloor is false where a lockfile has chosen the versions.
func (j *job) hasFloor() bool { return j.Floor.Age > 0 && j.old == nil }

// floored returns the stricter of a rule and the floor. A rule that spares exact versions has no say in them.
func (j *job) floored(rule ageRule) ageRule {
	cutoff := ageOf(j.Floor.Age).cutoff
	hasSay := rule.bindsExact || !j.request.Pinned()
	if hasSay && rule.applies() && rule.cutoff.Before(cutoff) {
		cutoff = rule.cutoff
	}
	return ageRule{cutoff: cutoff, bindsExact: true}
}

// blameFloor replaces the advice on a version that is too young, since none of that lowers the floor.
func (j *job) blameFloor(err error) error {
	if !j.hasFloor() || !strings.Contains(hint.Of(err), "min_age") {
		return err
	}
	return hint.Errorf("%v (%s sets the least age)", err, j.Floor.Rule).Hint("wait, take an older version, or ask your administrator")
}

// admit lets Admit refuse what was resolved, before its code runs.
func (j *job) admit() error {
	if j.Admit == nil {
		return nil
	}
	if j.hasFloor() && j.pkg.Undated {
		return hint.Errorf("the registry gives no dates, so %s cannot be applied", j.Floor.Rule).
			Hint("use a registry that does, or ask your administrator")
	}
	locked, _ := j.pkg.Locked() // a build that precedes the resolution has no lockfile yet
	main := Dependency{Ecosystem: j.request.Ecosystem, Name: j.pkg.Name, Version: j.pkg.Version}
	return j.Admit(append(locked, main))
}
