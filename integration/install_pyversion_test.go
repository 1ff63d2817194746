package integration

import (
	"testing"

	"corral/integration/harness"
)

func TestAPackageThatNeedsAnotherPythonSaysWhichToInstall(t *testing.T) {
	t.Parallel()
	s := newShopper(t, withUV, "")
	files := wheelOf(t, "mock", "1.0.0")
	files["mock-1.0.0.dist-info/METADATA"] += "Requires-Python: >=3.99\n"
	s.registry.publishPython("mock", "1.0.0", "-py3-none-any.whl", files.Zip(t))
	s.Profile("mock", `command = ["uvx", "mock"]`)
	harness.Holds(t, s.Corral("approve", "mock", "--yes").String(), "exit code 1", "uv python install '>=3.99'")

	s.publish("2.0.0")
	s.Approve("mock")
	s.reports("2.0.0")
}
