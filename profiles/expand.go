package profiles

import (
	"fmt"
	"strings"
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
				return nil, fmt.Errorf("argument %q has a malformed variable\nhint: write ${NAME}, or $${ for a literal ${", args[i])
			}
			value, ok := lookup(name)
			if !ok {
				return nil, fmt.Errorf("the command uses the variable %q, which is not set\nhint: set it in the \"env\" of this server's entry in the client's config, or export it", name)
			}
			b.WriteString(value)
			arg = rest
		}
		expanded[i] = b.String()
	}
	return expanded, nil
}
