package integration

import (
	"io"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"testing"
)

// A test that expects a refusal would also pass if the harness were broken. These show it is not.

func TestHarnessMocksAreReachableOutsideTheSandbox(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.trustCA()
	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })
	for name, in := range map[string]netip.Prefix{"v4.harness.example": publicV4, "v6.harness.example": publicV6, "private.harness.example": privateV4} {
		addr := internet.address(t, in)
		internet.register(name, addr)
		internet.serveAt(t, addr, hello, name)
		if got := u.mustRun("curl", "-sS", "https://"+name, "http://"+name); got != "hellohello" {
			t.Errorf("%s answered %q", name, got)
		}
		if len(internet.queries(name)) == 0 {
			t.Errorf("the DNS saw no query for %s", name)
		}
	}
}

func TestHarnessUserIsUnprivileged(t *testing.T) {
	t.Parallel()
	status := newUser(t).mustRun("cat", "/proc/self/status")
	if os.Geteuid() == 0 || !strings.Contains(status, "CapPrm:\t0000000000000000") {
		t.Errorf("the test user has privileges:\n%s", status)
	}
}

func TestAsRootHarnessUserIsRoot(t *testing.T) {
	if id := newUser(t).mustRun("id", "-u"); id != "0\n" {
		t.Errorf("uid = %q, want 0", id)
	}
}
