package integration

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"corral/integration/harness"
)

// A members is a hosted server that is its own authorization server, and wants its newest token with every request.
type members struct {
	*hosted
	issued atomic.Int32
}

func (m *members) token() string { return fmt.Sprint("member-token-", m.issued.Load()) }

func serveMembers(t *testing.T, host string) *members {
	m := &members{hosted: newHosted(t)}
	site := http.NewServeMux()
	site.HandleFunc("/mcp/", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+m.token() {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		m.ServeHTTP(w, r)
	})
	harness.HandleLogin(site, func() string {
		m.issued.Add(1)
		return m.token()
	})
	harness.Internet.Serve(t, host, site)
	return m
}

// approveAndLogIn returns a user who has approved the profile "s" on a terminal.
func approveAndLogIn(t *testing.T, host string) *harness.User {
	u := harness.NewUser(t)
	u.TrustCA()
	u.UseBrowser()
	u.Profile("s", `url = "https://`+host+`/mcp/first"`)
	terminal := u.Terminal("corral approve s")
	terminal.Answer("y")
	harness.Holds(t, terminal.Answer("y"), "asks you to log in at "+host, "Repeats its headers.")
	harness.Holds(t, terminal.Rest(), "Approved.")
	return u
}

func TestLoginIsForOneURLUntilItsRemoval(t *testing.T) {
	t.Parallel()
	const host, record = "one-url.remote.example", ".local/state/corral/logins/s.json"
	m := serveMembers(t, host)
	u := approveAndLogIn(t, host)
	harness.Lacks(t, u.Connect("s", harness.Legacy).Accepts("headers", `{}`), m.token())

	u.Profile("s", `url = "https://`+host+`/mcp/second"`) // which would take the same token
	harness.Holds(t, u.MustRun("corral", "approve", "s", "--yes"), "asks you to log in at "+host)

	harness.Holds(t, u.Read(record), m.token())
	u.MustRun("corral", "remove", "s")
	harness.Same(t, u.Exists(record), false)
}

func TestFirstCallAsksForALoginThatHasLapsed(t *testing.T) {
	t.Parallel()
	const host = "lapsed.remote.example"
	m := serveMembers(t, host)
	u := approveAndLogIn(t, host)
	var asked atomic.Int32
	connect := func() *harness.Session {
		return u.ConnectWith(harness.Legacy, &mcp.ClientOptions{
			Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}},
			ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				asked.Add(1)
				return &mcp.ElicitResult{Action: "accept"}, u.Browse(r.Params.URL)
			},
		}, "corral", "run", "s")
	}
	connect().AllTools()
	harness.Same(t, asked.Load(), 0)

	m.issued.Add(1)
	connect().Accepts("headers", `{}`)
	harness.Same(t, asked.Load(), 1)
}

func TestAddingWithYesLogsIn(t *testing.T) {
	t.Parallel()
	const host = "added.remote.example"
	serveMembers(t, host)
	u := harness.NewUser(t)
	u.TrustCA()
	u.UseBrowser()
	harness.Holds(t, u.MustRun("corral", "add", "s", "--url", "https://"+host+"/mcp/first", "--yes"), "asks you to log in at "+host)
	u.Connect("s", harness.Legacy).Accepts("headers", `{}`)
}
