package profiles

import (
	"slices"
	"strings"

	"corral/sandbox/hint"
)

// Tools says which of a server's tools the model gets. Lists hold globs over the server's own names.
type Tools struct {
	// Allow is nil if every tool is allowed. An empty list allows none.
	Allow    *[]string `json:"allow,omitzero"`
	Deny     []string  `json:"deny,omitempty"`
	Confirm  []string  `json:"confirm,omitempty"`
	Rules    []Rule    `json:"rules,omitempty"`
	Unpinned []string  `json:"unpinned,omitempty"`
	Prefix   string    `json:"prefix,omitempty"`
	// Validate refuses, and does not only flag, a call or a result that departs from its tool's schemas.
	Validate bool `json:"validate,omitzero"`
	// MaxDescription is in characters, and nil for no cap.
	MaxDescription *int `json:"max_description,omitzero"`
}

// Offers reports whether the model may have the tool.
func (t Tools) Offers(name string) bool {
	allowed := t.Allow == nil || matchAny(*t.Allow, name)
	return allowed && !matchAny(t.Deny, name)
}

// IsUnpinned reports whether the tool's text may change without a review.
func (t Tools) IsUnpinned(name string) bool { return matchAny(t.Unpinned, name) }

// Confirms reports whether each call of the tool needs the user's word.
func (t Tools) Confirms(name string) bool { return matchAny(t.Confirm, name) }

func matchAny(globs []string, s string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		_, ok := Match(glob, s)
		return ok
	})
}

// Match reports whether the whole of s fits a glob, in which * stands for any
// text, and returns what each * stood for. It takes linear time.
func Match(glob, s string) (swallowed []string, ok bool) {
	parts := strings.Split(glob, "*")
	if len(parts) == 1 {
		return nil, glob == s
	}
	last := len(parts) - 1
	rest, startsRight := strings.CutPrefix(s, parts[0])
	rest, endsRight := strings.CutSuffix(rest, parts[last])
	if !startsRight || !endsRight {
		return nil, false
	}
	// The earliest place for a part leaves the most room for the others, so no other is tried.
	for _, part := range parts[1:last] {
		before, after, found := strings.Cut(rest, part)
		if !found {
			return nil, false
		}
		swallowed = append(swallowed, before)
		rest = after
	}
	return append(swallowed, rest), true
}

func cleanPrefix(s string) (string, error) {
	const maxPrefix = 32
	valid := madeOf(s, letters+digits+"_-.", "") && len(s) <= maxPrefix
	if s != "" && !valid {
		return "", hint.Errorf("%q cannot begin a tool's name", s).
			Hint(`use up to %d letters, digits, "_", "-" or "."`, maxPrefix)
	}
	return s, nil
}
