package ask

import (
	"strings"
	"testing"

	"corral/launcher/audit"
)

func TestALongHostIsNotForTheDesktop(t *testing.T) {
	for host, want := range map[string]bool{"api.example": true, strings.Repeat("api.good.", 27) + "example": false} {
		q := Question{Server: "s", Allowance: audit.Allowance{Key: audit.AllowHost, Value: host}}
		if _, fits := q.Notice(); fits != want {
			t.Errorf("%s: fits is %v", host, fits)
		}
	}
}
