// Package compat is `make compat`: it installs, wraps and calls each server of the catalog, and others that
// have no entry there, and records the outcome in docs/servers.md. The servers are the published ones;
// the services behind them are mocks.
package compat

import (
	"errors"
	"testing"

	"corral/integration/harness"
)

const serversPage = "../../docs/servers.md"

func TestMain(m *testing.M) {
	save := func(tmp string) error { return errors.Join(saveCompatRows(tmp), saveRates(tmp)) }
	harness.Main(m, harness.Options{Root: "..", OnlyBenchmarks: true, Collect: save})
}
