// Package hint is an error that says what to do about it. The advice is a field
// of its own, so no text inside the error can pass for it.
//
// It knows nothing of how an error is shown.
package hint

import (
	"errors"
	"fmt"
)

// An Error is a problem together with the user's next step.
type Error struct {
	Problem error
	Hint    string
}

// Error returns the problem alone.
func (e *Error) Error() string { return e.Problem.Error() }

func (e *Error) Unwrap() error { return e.Problem }

// A Problem is an error that still lacks its hint.
type Problem struct{ err error }

// Errorf describes a problem as fmt.Errorf does.
func Errorf(format string, values ...any) Problem {
	return Problem{fmt.Errorf(format, values...)}
}

// For takes an existing error as the problem.
func For(err error) Problem { return Problem{err} }

// Hint returns the problem as an error with that advice.
func (p Problem) Hint(format string, values ...any) error {
	return &Error{Problem: p.err, Hint: fmt.Sprintf(format, values...)}
}

// Of returns the advice in an error, or "". Of several, the innermost counts,
// since it was given closest to the cause.
func Of(err error) string {
	advice := ""
	for {
		hinted, found := errors.AsType[*Error](err)
		if !found {
			return advice
		}
		advice = hinted.Hint
		err = hinted.Problem
	}
}
