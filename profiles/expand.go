package profiles

import (
	"strings"

	"corral/sandbox/hint"
)

// Variables returns the names that the command's arguments use, sorted, once each.
func (p Profile) Variables() []string {
	var names []string
	// Parse has refused malformed references, and this lookup never fails.
	_, _ = Expand(p.Command, func(name string) (string, bool) {
		names = append(names, name)
		return "", true
	})
	return sortedSet(names)
}

// Expand replaces each ${NAME} by its value and each $${ by ${. Values are not
// expanded again, and never appear in an error.
func Expand(args []string, lookup func(string) (string, bool)) ([]string, error) {
	expanded := make([]string, len(args))
	for i, arg := range args {
		var b strings.Builder
		for {
			before, after, found := strings.Cut(arg, "${")
			b.WriteString(before)
			if !found {
				break
			}
			if strings.HasSuffix(before, "$") {
				b.WriteByte('{')
				arg = after
				continue
			}
			name, rest, closed := strings.Cut(after, "}")
			if !closed || !isVariable(name) {
				return nil, hint.Errorf("argument %q has a malformed variable", args[i]).
					Hint("write ${NAME}, or $${ for a literal ${")
			}
			value, ok := lookup(name)
			if !ok {
				return nil, hint.Errorf("the command uses the variable %q, which is not set", name).
					Hint(`set it in the "env" of this server's entry in the client's config, or export it`)
			}
			b.WriteString(value)
			arg = rest
		}
		expanded[i] = b.String()
	}
	return expanded, nil
}
