package profiles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// keysOf lists the keys and subtables that a table may hold.
func keysOf(fields []field, table string) []string {
	var names []string
	for _, f := range fields {
		if rest, ok := strings.CutPrefix(f.key(), dotted(table, "")); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

// unknownKeyHint guesses what was meant by a name that table does not have.
func unknownKeyHint(fields []field, table, name string) string {
	for _, f := range fields {
		home := strings.Split(f.key(), ".")
		switch i := slices.Index(home, name); {
		case i == 0:
			return fmt.Sprintf("%q belongs at the top level, above the first [table]", name)
		case i > 0:
			return fmt.Sprintf("%q belongs in [%s]", name, strings.Join(home[:i], "."))
		}
	}
	known := keysOf(fields, table)
	if near := nearest(name, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	switch {
	case name == "args":
		return `arguments follow the program: command = ["program", "argument"]`
	case table == "env" && isVariable(name):
		return fmt.Sprintf(`write set = { %s = "value" }, or pass = [%q]`, name, name)
	}
	return "the keys here are " + strings.Join(known, ", ")
}

// nearest returns the candidate of which word may be a misspelling, or "".
func nearest(word string, candidates []string) string {
	const maxSlips = 2
	best := ""
	fewest := maxSlips + 1
	for _, candidate := range candidates {
		if slips := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate)); slips < fewest {
			best = candidate
			fewest = slips
		}
	}
	return best
}
