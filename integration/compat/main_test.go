// Package compat is `make compat`: it installs, wraps and calls each server of the catalog, and records
// the outcome in docs/servers.md. The servers are the published ones; the services behind them are mocks.
package compat

import (
	"testing"

	"corral/integration/harness"
)

func TestMain(m *testing.M) {
	harness.Main(m, harness.Options{Root: "..", OnlyBenchmarks: true, Collect: saveCompatRows})
}
