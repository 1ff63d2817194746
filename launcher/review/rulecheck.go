package review

import (
	"fmt"
	"slices"
	"strings"

	"corral/launcher/pins"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/profiles"
)

// reportIdleRules warns of settings that name no pinned tool or argument: a typo there protects nothing.
func (r Review) reportIdleRules(resolved *plan.Plan) {
	approved, _ := pins.Approved(r.Dirs, resolved.Name) // it has just been written
	all := approved.List()
	matching := func(glob string) []pins.Definition {
		return slices.DeleteFunc(slices.Clone(all), func(d pins.Definition) bool {
			_, ok := profiles.Match(glob, d.Name)
			return !ok || d.Kind != pins.Tool
		})
	}
	warn := func(format string, values ...any) { r.Screen.Item(term.Red, "  ! ", fmt.Sprintf(format, values...)) }
	for _, glob := range resolved.Profile.Tools.Confirm {
		if len(matching(glob)) == 0 {
			warn("tools.confirm names %q, and no pinned tool has that name.", glob)
		}
	}
	for _, rule := range resolved.Profile.Tools.Rules {
		switch tools := matching(rule.Tool); {
		case len(tools) == 0:
			warn("A rule names the tool %q, and no pinned tool has that name.", rule.Tool)
		case !slices.ContainsFunc(tools, func(d pins.Definition) bool { return hasArgument(d, rule.Argument) }):
			warn("A rule names the argument %q, and the schema of %q does not show one.", rule.Argument, rule.Tool)
		}
	}
}

// hasArgument reports whether a tool's schema has properties of those names, each beneath the last.
func hasArgument(tool pins.Definition, argument string) bool {
	return slices.ContainsFunc(pins.Fields(tool.Text), func(f pins.Field) bool {
		var names []string
		for words := strings.Split(f.Path, "."); len(words) > 1; words = words[1:] {
			if words[0] == "properties" {
				words = words[1:]
				names = append(names, words[0])
			}
		}
		return strings.HasPrefix(f.Path, "inputSchema.") && strings.HasPrefix(strings.Join(names, ".")+".", argument+".")
	})
}
