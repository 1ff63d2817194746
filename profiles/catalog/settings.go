package catalog

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A setting is one value of a client's entry. The value may be a secret, and the name is not.
type setting struct {
	name, value string // the name is a flag, a variable, or ""
	variable    bool
	joined      bool   // written as --flag=value
	follows     string // for a further value, the flag whose list it may continue
}

// settingsOf pairs each value with the flag before it. Which flags take a value is not
// known, so a plain argument after a switch is taken for that switch's value.
func settingsOf(s Server) (list []setting) {
	flag := ""     // the one that still awaits a value
	lastFlag := "" // the one whose list may go on
	for _, arg := range s.Args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case !strings.HasPrefix(arg, "-"):
			list = append(list, setting{name: flag, value: arg, follows: lastFlag})
			flag = ""
		case joined:
			list = append(list, setting{name: name, value: value, joined: true})
			flag, lastFlag = "", ""
		default:
			flag, lastFlag = arg, arg
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if !withheld(name) {
			list = append(list, setting{name: name, value: s.Env[name], variable: true})
		}
	}
	return slices.DeleteFunc(list, func(s setting) bool { return s.value == "" })
}

// WordsOf splits a flag, a variable or a package's name at punctuation and at capitals, into lower case.
func WordsOf(name string) []string {
	name = regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "$1 $2")
	return regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(name), -1)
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
