package install

import "time"

// defaultMinAge is how old a version must be, unless the command names it exactly or the user says otherwise.
const defaultMinAge = 3 * 24 * time.Hour

// An ageRule says which versions are too young. npmAge and pythonAge add what only their managers know.
type ageRule struct {
	cutoff time.Time // zero if any age will do
	// bindsExact is true of a Floor and of the user's setting for their manager.
	// corral's own rule spares a version that is named exactly.
	bindsExact bool
}

// ageOf returns corral's own rule for a minimum age.
func ageOf(minimum time.Duration) ageRule {
	if minimum <= 0 {
		return ageRule{}
	}
	return ageRule{cutoff: time.Now().Add(-minimum)}
}

// usersCutoff returns the rule for a date in the user's settings for their manager.
func usersCutoff(cutoff time.Time) ageRule { return ageRule{cutoff: cutoff, bindsExact: true} }

// usersAge is usersCutoff for a minimum age.
func usersAge(minimum time.Duration) ageRule { return usersCutoff(ageOf(minimum).cutoff) }

func (a ageRule) applies() bool { return !a.cutoff.IsZero() }

func (a ageRule) tooYoung(date time.Time) bool { return a.applies() && date.After(a.cutoff) }
