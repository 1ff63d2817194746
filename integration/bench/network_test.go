package bench

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"corral/integration/harness"
)

// networkRows compare the test server's HTTP client inside and outside a sandbox.
func networkRows(b *testing.B) []comparison {
	const host, plain = "secret.bench.example", "plain.bench.example"
	u := harness.NewUser(b)
	u.TrustCA()
	u.Setenv("TOKEN", harness.Token("ghp_"))
	piece := []byte(strings.Repeat("Some text of a usual kind, with a ghost of a chance to match.\n", 1<<14))
	site := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("size"))
		w.Header().Set("Content-Length", fmt.Sprint(size))
		for ; size > 0; size -= len(piece) {
			_, _ = w.Write(piece[:min(size, len(piece))])
		}
	})
	harness.Internet.Serve(b, host, site)
	harness.Internet.Serve(b, plain, site)
	allow := fmt.Sprintf("network.allow = [%q, %q]", host, plain)
	u.Confine("plain", allow)
	u.Confine("secret", allow, fmt.Sprintf("secrets.TOKEN.hosts = [%q]", host))

	// The client times its own requests, on a warm connection.
	get := func(profile, host string, size, repeats int) measure {
		return func() float64 {
			act := []string{"get", fmt.Sprintf("https://%s/?size=%d", host, size), fmt.Sprint(repeats)}
			ms, err := strconv.ParseFloat(strings.TrimSpace(u.Can(profile, act...)), 64)
			harness.NoError(b, err)
			return ms
		}
	}
	peak := func(size int) measure {
		return func() float64 {
			s := u.Start("secret")
			defer finish(s)
			s.Send(harness.CallLine(1, "try", fmt.Sprintf(`{"act":"get","args":["https://%s/?size=%d","1"]}`, host, size)))
			receiveWith(s, `"isError":false`)
			return float64(harness.PeakMemory(b, s.Cmd.Process.Pid))
		}
	}
	launch := func(profile string) measure {
		return milliseconds(1, func() { u.MustRun("corral", "exec", profile, "--", "/bin/true") })
	}
	return []comparison{
		{"Egress: 256 MB over HTTPS", "ms", get("plain", plain, 256e6, 1), "direct", get("", plain, 256e6, 1), ratioAtMost(2)},
		{"Secret: a request on a warm connection", "ms", get("secret", host, 100, 200), "direct", get("", host, 100, 200), addsUnder(1, "ms")},
		{"Secret: peak memory in a 1 GB download", "MiB", peak(1e9), "100 MB", peak(1e8), ratioAtMost(1.1)},
		{"Secret: launch /bin/true", "ms", launch("secret"), "no secret", launch("plain"), target{}},
	}
}
