package install

import (
	"maps"
	"slices"

	"corral/profiles/catalog"
)

// downloadSwitches returns those of a server's variables that its install may have, as NAME=value.
// Install scripts can reach any public host, so they get no variable that could hold a secret.
func downloadSwitches(variables map[string]string) (env []string) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if catalog.IsDownloadSwitch(name, variables[name]) {
			env = append(env, name+"="+variables[name])
		}
	}
	return env
}
