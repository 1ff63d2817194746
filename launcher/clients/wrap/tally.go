package wrap

import (
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// A tally goes on past failures, and reports them as they come.
type tally struct {
	screen *term.Screen
	done   int
	left   int // for a reason that is no error
	failed int
}

func (t *tally) fail(what string, err error) {
	t.failed++
	t.screen.Problem(what, err)
}

func (t *tally) err(done string) error {
	if t.failed == 0 {
		return nil
	}
	return hint.Errorf("%d could not be %s", t.failed, done).
		Hint("the reason for each is above; mend it and run this again")
}
