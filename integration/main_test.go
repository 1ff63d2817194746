// Package integration tests the built corral binary from outside, as its user would meet it.
// Package harness says how the tests are run.
package integration

import (
	"testing"

	"corral/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{}) }
