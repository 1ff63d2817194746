package review

import (
	"fmt"
	"slices"
	"strings"

	"corral/launcher/pins"
	"corral/launcher/plan"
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
	for _, glob := range resolved.Profile.Tools.Confirm {
		if len(matching(glob)) == 0 {
			warn(r.Screen, fmt.Sprintf("tools.confirm names %q, and no pinned tool has that name.", glob))
		}
	}
	for _, rule := range resolved.Profile.Tools.Rules {
		switch tools := matching(rule.Tool); {
		case len(tools) == 0:
			warn(r.Screen, fmt.Sprintf("A rule names the tool %q, and no pinned tool has that name.", rule.Tool))
		case !slices.ContainsFunc(tools, func(d pins.Definition) bool { return hasArgument(d, rule.Argument) }):
			const warning = "A rule names the argument %q, and the schema of %q does not show one."
			warn(r.Screen, fmt.Sprintf(warning, rule.Argument, rule.Tool))
		}
	}
}

// hasArgument reports whether a tool's schema has properties of those names, each beneath the last.
func hasArgument(tool pins.Definition, argument string) bool {
	return slices.ContainsFunc(pins.Fields(tool.Text), func(f pins.Field) bool {
		return strings.HasPrefix(f.Path, "inputSchema.") && strings.HasPrefix(propertiesOn(f.Path)+".", argument+".")
	})
}

// propertiesOn returns the names of the properties on a path in a schema: "a.b" for "properties.a.items.properties.b.type".
func propertiesOn(path string) string {
	var names []string
	isName := false
	for word := range strings.SplitSeq(path, ".") {
		if isName {
			names = append(names, word)
		}
		isName = !isName && word == "properties" // a property may itself be called that
	}
	return strings.Join(names, ".")
}
