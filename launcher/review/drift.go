package review

import (
	"fmt"
	"maps"
	"slices"

	"corral/launcher/install"
	"corral/launcher/install/toolchain"
	"corral/launcher/plan"
	"corral/sandbox"
	"corral/sandbox/hint"
)

// drift names what differs between the plan that the user saw and the one resolved after its install, or returns "".
// Resolving reads the user's scripts and links again. Only the package's runtime may be new.
func drift(seen, installed *plan.Plan) string {
	samePrograms := func(a, b toolchain.Found) bool { return a.Program == b.Program && slices.Equal(a.Needs, b.Needs) }
	switch {
	case !maps.Equal(seen.Real, installed.Real), seen.Dir != installed.Dir:
		return "where one of its paths leads"
	case !maps.EqualFunc(seen.SecretPrograms, installed.SecretPrograms, samePrograms):
		return "the command of one of its secrets"
	}
	if paths := slices.Concat(needsBeyond(installed, seen), needsBeyond(seen, installed)); len(paths) > 0 {
		return fmt.Sprintf("whether it reads %q", paths[0])
	}
	return ""
}

// needsBeyond returns the paths that p needs, and that neither other nor the runtime of p's package accounts for.
func needsBeyond(p, other *plan.Plan) (paths []string) {
	known := runtimePaths(p.Package)
	for _, need := range other.Needs {
		known = append(known, need.Path)
	}
	for _, need := range p.Needs {
		if !slices.ContainsFunc(known, func(path string) bool { return sandbox.Within(need.Path, path) }) {
			paths = append(paths, need.Path)
		}
	}
	return paths
}

// runtimePaths returns the real paths of what runs a package.
func runtimePaths(pkg *install.Package) (paths []string) {
	if pkg == nil {
		return nil
	}
	for _, need := range slices.Concat(pkg.Runtime.Needs, []toolchain.Need{{Path: pkg.Runtime.Program}}) {
		if need.Path == "" {
			continue
		}
		if real, _, err := sandbox.Trace(need.Path); err == nil {
			paths = append(paths, real)
		}
	}
	return paths
}

func keyOf(request *install.Request) string {
	if request == nil {
		return ""
	}
	return request.Key()
}

func changedMeanwhile(name, what string) error {
	return hint.Errorf("%q is no longer as it was shown: %s has changed", name, what).
		Hint("run this again, and read what it shows")
}
