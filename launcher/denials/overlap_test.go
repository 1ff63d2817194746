package denials

import (
	"testing"

	"corral/profiles"
)

func TestNeverHoldsForAnyPartOfAPattern(t *testing.T) {
	profile := profiles.Profile{Never: []string{"localhost:3005", "localhost:4000-4010", "a.x.example", "b.y.example:80", "~/Pictures"}}
	for pattern, want := range map[string]bool{
		"localhost:3000-3010": true,
		"localhost:4010-4020": true,
		"localhost:3006-3016": false,
		"localhost:3004":      false,
		"*.x.example:8080":    true,
		"b.x.example":         false,
		"b.y.example":         true,
		"b.y.example:443":     false,
	} {
		if got := DismissesAnyOf(profile, pattern); got != want {
			t.Errorf("%s: got %v", pattern, got)
		}
	}
}
