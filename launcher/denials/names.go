package denials

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"corral/launcher/term"
	"corral/sandbox"
)

// The most of a name that the server chose which a note repeats: enough for
// ".config/acme/settings.json" or "api.eu.acme.example:443", and too little for a sentence.
const (
	mostWords      = 5
	mostLetters    = 14 // in one word
	mostCharacters = 48
)

var (
	nameCharacters = regexp.MustCompile(`^[A-Za-z0-9._/:@+\[\]-]*$`)
	nameWord       = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

// A namer keeps a server from speaking in a note through the name of a file or a host.
type namer struct {
	// given are the names that the server did not choose: the home, the grants, and what the call named.
	given       []string
	privateHome string
}

func (j *Journal) namer(call Call) namer {
	return namer{given: slices.Concat(j.given, call.allPaths(j.reach)), privateHome: j.strays.privateHome}
}

// quote returns a name as a note may show it, and whether that is all of it.
func (n namer) quote(name string) (quoted string, whole bool) {
	known := ""
	for _, given := range n.given {
		switch {
		case sandbox.Within(given, name):
			known = name
		case sandbox.Within(name, given) && len(given) > len(known):
			known = given
		}
	}
	switch {
	case isMute(name[len(known):]):
		return term.Distrust(name).String(), true
	case filepath.IsAbs(known):
		return fmt.Sprintf("a path beneath %q whose name is only in corral's log", term.Distrust(known)), false
	}
	return "a name that is only in corral's log", false
}

// isMute reports whether a text is too short and plain to say anything.
func isMute(text string) bool {
	if len(text) > mostCharacters || !nameCharacters.MatchString(text) || strings.Contains(text, "://") {
		return false
	}
	words := nameWord.FindAllString(text, -1)
	return len(words) <= mostWords && !slices.ContainsFunc(words, func(word string) bool { return len(word) > mostLetters })
}
