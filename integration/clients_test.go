package integration

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"corral/integration/harness"
)

func TestGeminiCLI(t *testing.T) {
	t.Parallel()
	gemini := harness.Fixture(t, "clients", "node_modules/.bin/gemini")
	u := harness.NewUser(t)
	u.Dir = u.Mkdir("notes")
	u.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true") // or it starts no server
	harness.RealServer{Command: []string{harness.NPMServer(t, "filesystem"), u.Dir}, Access: `files.write = ["~/notes"]`}.Install(u, "notes")
	u.Profile("unapproved", "command = "+harness.ToJSON([]string{harness.NPMServer(t, "filesystem"), u.Dir}))
	u.Write(".gemini/settings.json", `{
		"privacy": {"usageStatisticsEnabled": false},
		"mcpServers": {
			"notes": {"command": "corral", "args": ["run", "notes"]},
			"unapproved": {"command": "corral", "args": ["run", "unapproved"]}
		}
	}`)

	r := u.Run(gemini, "mcp", "list")
	for _, want := range []string{"corral run notes (stdio) - Connected", "corral run unapproved (stdio) - Disconnected"} {
		if !strings.Contains(r.Stdout+r.Stderr, want) {
			t.Errorf("no %q in: %v", want, r)
		}
	}
	if events := u.Events("notes"); !slices.ContainsFunc(events, func(e harness.Event) bool { return e.Event == "start" }) {
		t.Errorf("no start in the log: %+v", events)
	}
}

// Each client writes its own config; after wrap it must connect as it did before.
func TestWrapConfigsOfRealClients(t *testing.T) {
	t.Parallel()
	server := harness.NPMServer(t, "filesystem")
	wrap := func(t *testing.T, add func(u *harness.User)) *harness.User {
		t.Parallel()
		u := harness.NewUser(t)
		u.Dir = u.Mkdir("notes")
		add(u)
		harness.Holds(t, u.MustRun("corral", "wrap", "--yes"), "1 wrapped", "FOO")
		t.Cleanup(func() { harness.Holds(t, u.Corral("logs", "fs").Stdout, "start  run") })
		harness.NoError(t, os.RemoveAll(u.Path(".local/state/corral/logs"))) // the trial start's
		return u
	}
	t.Run("gemini", func(t *testing.T) {
		gemini := harness.Fixture(t, "clients", "node_modules/.bin/gemini")
		u := wrap(t, func(u *harness.User) {
			u.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
			u.Write(".gemini/settings.json", `{"privacy": {"usageStatisticsEnabled": false}}`)
			u.MustRun(gemini, "mcp", "add", "-s", "user", "-e", "FOO=bar", "fs", server, u.Dir)
		})
		r := u.Run(gemini, "mcp", "list")
		harness.Holds(t, r.Stdout+r.Stderr, "corral run fs (stdio) - Connected")
	})
	t.Run("opencode", func(t *testing.T) {
		opencode := harness.Fixture(t, "clients", "node_modules/opencode-linux-"+map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]+"/bin/opencode")
		u := wrap(t, func(u *harness.User) {
			u.MustRun(opencode, "mcp", "add", "fs", "--env", "FOO=bar", "--", server, u.Dir)
		})
		r := u.Run(opencode, "mcp", "list")
		harness.Holds(t, r.Stdout+r.Stderr, "connected", "corral run fs")
		harness.Lacks(t, r.Stdout+r.Stderr, "failed")
	})
	t.Run("codex", func(t *testing.T) {
		codex := harness.Fixture(t, "clients", "node_modules/.bin/codex")
		u := wrap(t, func(u *harness.User) { u.MustRun(codex, "mcp", "add", "fs", "--env", "FOO=bar", "--", server, u.Dir) })
		harness.Holds(t, serversOfCodex(u, codex), "read_text_file")
	})
}

// serversOfCodex returns Codex's own report on its servers, with the tools of each.
func serversOfCodex(u *harness.User, codex string) string {
	s := u.StartCommand(codex, "app-server")
	s.Send(`{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
	s.Send(`{"method":"initialized"}`)
	s.Send(`{"id":2,"method":"mcpServerStatus/list","params":{}}`)
	line := s.Receive()
	for !strings.Contains(line, `"id":2`) {
		line = s.Receive()
	}
	return line
}
