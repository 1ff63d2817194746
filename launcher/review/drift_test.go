package review

import (
	"testing"

	"corral/launcher/install"
	"corral/launcher/install/toolchain"
	"corral/launcher/plan"
)

func TestAnInstallMayAddOnlyItsRuntime(t *testing.T) {
	script := toolchain.Need{Path: "/p/server.py"}
	runtime := toolchain.Need{Path: t.TempDir()}
	pkg := &install.Package{Runtime: toolchain.Found{Needs: []toolchain.Need{runtime}}}
	planWith := func(data string, needs ...toolchain.Need) *plan.Plan {
		return &plan.Plan{Package: pkg, Real: map[string]string{"~/data": data}, Needs: needs}
	}
	seen := planWith("/data", script)
	seen.Package = nil
	if what := drift(seen, planWith("/data", script, runtime)); what != "" {
		t.Errorf("the runtime counts as a change of %s", what)
	}
	for name, installed := range map[string]*plan.Plan{
		"a moved link":  planWith("/other", script, runtime),
		"a new module":  planWith("/data", script, runtime, toolchain.Need{Path: "/p/keys.py"}),
		"a lost script": planWith("/data", runtime),
		"a wider need":  planWith("/data", runtime, toolchain.Need{Path: "/p"}),
	} {
		if drift(seen, installed) == "" {
			t.Errorf("%s is not noticed", name)
		}
	}
}
