package profiles

import (
	"cmp"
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
}

// Offers reports whether the model may have the tool.
func (t Tools) Offers(name string) bool {
	return (t.Allow == nil || matchAny(*t.Allow, name)) && !matchAny(t.Deny, name)
}

// IsUnpinned reports whether the tool's text may change without a review.
func (t Tools) IsUnpinned(name string) bool { return matchAny(t.Unpinned, name) }

// Confirms reports whether each call of the tool needs the user's word.
func (t Tools) Confirms(name string) bool { return matchAny(t.Confirm, name) }

func matchAny(globs []string, s string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { _, ok := Match(glob, s); return ok })
}

// Match reports whether the whole of s fits a glob, in which * stands for any
// text, and returns what each * stood for. It takes linear time.
func Match(glob, s string) (swallowed []string, ok bool) {
	parts := strings.Split(glob, "*")
	if len(parts) == 1 {
		return nil, glob == s
	}
	if s, ok = strings.CutPrefix(s, parts[0]); !ok {
		return nil, false
	}
	if s, ok = strings.CutSuffix(s, parts[len(parts)-1]); !ok {
		return nil, false
	}
	for _, part := range parts[1 : len(parts)-1] {
		var before string
		if before, s, ok = strings.Cut(s, part); !ok {
			return nil, false
		}
		swallowed = append(swallowed, before)
	}
	return append(swallowed, s), true
}

func cleanPrefix(s string) (string, error) {
	if s != "" && (!madeOf(s, letters+digits+"_-.", "") || len(s) > 32) {
		return "", hint.Errorf("%q cannot begin a tool's name", s).
			Hint(`use up to 32 letters, digits, "_", "-" or "."`)
	}
	return s, nil
}

func cleanZone(s string) (string, error) {
	if CheckName(s) != nil {
		return "", hint.Errorf("%q is not a zone's name", s).Hint(`use letters, digits, ".", "_" or "-"`)
	}
	return s, nil
}

// An optionalSet is a set for which being empty and being absent differ.
type optionalSet struct {
	to    **[]string
	clean cleaner
}

func (v optionalSet) read(raw any) error {
	*v.to = new([]string)
	return set{*v.to, v.clean}.read(raw)
}

func (v optionalSet) format() string {
	if *v.to == nil {
		return ""
	}
	return cmp.Or(set{*v.to, v.clean}.format(), "[]")
}
