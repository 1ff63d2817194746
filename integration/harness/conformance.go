package harness

import "path/filepath"

// installConformance installs the protocol's conformance suite, and builds the Go SDK's server for its scenarios.
func installConformance(dir string) error {
	const server = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"
	if err := installNPM(dir); err != nil {
		return err
	}
	return runTool(".", "go", "build", "-buildvcs=false", "-o", filepath.Join(dir, "everything-server"), server)
}
