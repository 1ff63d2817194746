package catalog

import (
	"maps"
	"slices"
	"strings"
)

// A setting is one value of a client's entry. The value may be a secret, and the name is not.
type setting struct {
	name, value string // the name is a flag, a variable, or ""
	variable    bool
}

// settingsOf pairs each value with the flag before it. Which flags take a value is not
// known, so a plain argument after a switch is taken for that switch's value.
func settingsOf(s Server) (list []setting) {
	flag := ""
	for _, arg := range s.Args {
		switch name, value, joined := strings.Cut(arg, "="); {
		case !strings.HasPrefix(arg, "-"):
			list, flag = append(list, setting{name: flag, value: arg}), ""
		case joined:
			list, flag = append(list, setting{name: name, value: value}), ""
		default:
			flag = arg
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if !withheld(name) {
			list = append(list, setting{name, s.Env[name], true})
		}
	}
	return slices.DeleteFunc(list, func(s setting) bool { return s.value == "" })
}

// label names a setting in a note. A flag is not quoted: "-pSECRET" looks like one.
func (s setting) label() string {
	if s.variable && !strings.Contains(s.name, "=") {
		return s.name
	}
	return "An argument"
}

func (s setting) among(names []string) bool { return slices.Contains(names, s.name) }

// take returns the last value under one of the names, and keeps them from the general rules.
func (d *draft) take(names ...string) (value string) {
	d.settings = slices.DeleteFunc(d.settings, func(s setting) bool {
		if s.among(names) {
			value = s.value
		}
		return s.among(names)
	})
	return value
}

// has reports whether the entry gives a value under one of the names.
func (d *draft) has(names ...string) bool {
	return slices.ContainsFunc(d.settings, func(s setting) bool { return s.among(names) })
}
