// Package bench is `make bench`: it measures the built binary beside what a user would run without it.
// It judges costs, never behaviour.
package bench

import (
	"testing"

	"corral/integration/harness"
)

func TestMain(m *testing.M) { harness.Main(m, harness.Options{Root: "..", OnlyBenchmarks: true}) }
