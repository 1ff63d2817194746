package integration

import (
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"corral/integration/harness"
)

// It is not parallel, since another test mocks one of these hosts.
func TestRealServersNeverHoldTheirToken(t *testing.T) {
	const sentry = `{"title":"Bess","status":"open","level":"error","firstSeen":"","lastSeen":"","count":1}`
	for _, c := range []struct{ program, variable, prefix, host, header, tool, arguments, body string }{
		{harness.NPMServer(t, "github"), "GITHUB_PERSONAL_ACCESS_TOKEN", "ghp_", "api.github.com", "Authorization", "get_issue", `{"owner":"a","repo":"b","issue_number":1}`, `{"title":"Bess"}`},
		{harness.NPMServer(t, "slack"), "SLACK_BOT_TOKEN", "xoxb-", "slack.com", "Authorization", "slack_post_message", `{"channel_id":"C1","text":"hi"}`, `{"name":"Bess"}`},
		{harness.NPMServer(t, "brave-search"), "BRAVE_API_KEY", "BSA", "api.search.brave.com", "X-Subscription-Token", "brave_web_search", `{"query":"a"}`, `{"web":{"results":[{"title":"Bess"}]}}`},
		{harness.Fixture(t, "servers", "node_modules/.bin/notion-mcp-server"), "NOTION_TOKEN", "ntn_", "api.notion.com", "Authorization", "API-get-self", `{}`, `{"name":"Bess"}`},
		{harness.Fixture(t, "apis", "venv/bin/mcp-server-sentry"), "SENTRY_TOKEN", "sntryu_", "sentry.io", "Authorization", "get_sentry_issue", `{"issue_id_or_url":"1"}`, sentry},
	} {
		t.Run(c.host, func(t *testing.T) {
			u, real := harness.NewUser(t), harness.Token(c.prefix)
			harness.Internet.Serve(t, c.host, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				if strings.HasSuffix(r.URL.Path, "/hashes/") {
					fmt.Fprint(w, `[{"latestEvent":{}}]`)
				} else if strings.HasSuffix(r.Header.Get(c.header), real) {
					fmt.Fprint(w, strings.Replace(c.body, "Bess", "Bess "+real, 1))
				}
			}))
			u.TrustCA()
			u.Setenv(c.variable, real)
			for access, held := range map[string]bool{
				fmt.Sprintf("secrets.%s = { hosts = [%q], header = %q }", c.variable, c.host, c.header): false,
				fmt.Sprintf("env.pass = [%q]", c.variable):                                              true,
			} {
				harness.RealServer{Command: []string{c.program}, Access: fmt.Sprintf("network.allow = [%q]\nenv.set.SLACK_TEAM_ID = 'T1'\n%s", c.host, access)}.Install(u, "s")
				s := u.Connect("s", harness.Legacy)
				harness.Holds(t, s.Accepts(c.tool, c.arguments), "Bess ")
				harness.Same(t, sandboxHolds(t, s.Cmd.Process.Pid, []byte(real)), held)
				s.Close()
			}
			harness.Lacks(t, u.MustRun("sh", "-c", "grep -rh '' .local .config"), real)
		})
	}
}

// sandboxHolds searches the memory of every process beneath a launcher, their
// environments with it, and all the files that are the sandbox's own.
func sandboxHolds(t testing.TB, launcher int, value []byte) (found bool) {
	for _, pid := range harness.Children(t, launcher) {
		proc := fmt.Sprint("/proc/", pid)
		maps, err := os.ReadFile(proc + "/maps")
		harness.NoError(t, err)
		memory, err := os.Open(proc + "/mem")
		if os.IsPermission(err) { // pid 1 is closed even to its user
			found = found || sandboxHolds(t, pid, value)
			continue
		}
		harness.NoError(t, err)
		defer memory.Close()
		for line := range strings.Lines(string(maps)) {
			var start, end uint64
			var mode string
			if _, _ = fmt.Sscanf(line, "%x-%x %s", &start, &end, &mode); strings.HasPrefix(mode, "rw") {
				buffer := make([]byte, min(end-start, 4<<20))
				for at := start; at < end; at += 3 << 20 {
					n, _ := memory.ReadAt(buffer, int64(at)) // what cannot be read holds nothing
					found = found || bytes.Contains(buffer[:n], value)
				}
			}
		}
		_ = fs.WalkDir(os.DirFS(proc+"/root"), ".", func(path string, e fs.DirEntry, err error) error {
			if err != nil || path == "usr" || path == "proc" || path == "sys" || path == "dev" || strings.Contains(path, "corral-fixtures") {
				return fs.SkipDir
			}
			if e.Type().IsRegular() {
				data, _ := os.ReadFile(proc + "/root/" + path)
				found = found || bytes.Contains(data, value)
			}
			return nil
		})
		found = found || sandboxHolds(t, pid, value)
	}
	return found
}
