package integration

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestGeminiCLI(t *testing.T) {
	t.Parallel()
	gemini := fixture(t, "clients", "node_modules/.bin/gemini")
	u := newUser(t)
	u.dir = u.mkdir("notes")
	u.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true") // or it starts no server
	realServer{command: []string{npmServer(t, "filesystem"), u.dir}, access: `files.write = ["~/notes"]`}.install(u, "notes")
	u.profile("unapproved", "command = "+toJSON([]string{npmServer(t, "filesystem"), u.dir}))
	u.write(".gemini/settings.json", `{
		"privacy": {"usageStatisticsEnabled": false},
		"mcpServers": {
			"notes": {"command": "corral", "args": ["run", "notes"]},
			"unapproved": {"command": "corral", "args": ["run", "unapproved"]}
		}
	}`)

	r := u.run(gemini, "mcp", "list")
	for _, want := range []string{"corral run notes (stdio) - Connected", "corral run unapproved (stdio) - Disconnected"} {
		if !strings.Contains(r.stdout+r.stderr, want) {
			t.Errorf("no %q in: %v", want, r)
		}
	}
	if events := u.events("notes"); !slices.ContainsFunc(events, func(e event) bool { return e.Event == "start" }) {
		t.Errorf("no start in the log: %+v", events)
	}
}

// Each client writes its own config; after wrap it must connect as it did before.
func TestWrapConfigsOfRealClients(t *testing.T) {
	t.Parallel()
	server := npmServer(t, "filesystem")
	wrap := func(t *testing.T, add func(u *user)) *user {
		t.Parallel()
		u := newUser(t)
		u.dir = u.mkdir("notes")
		add(u)
		holds(t, u.mustRun("corral", "wrap", "--yes"), "1 wrapped", "FOO")
		t.Cleanup(func() { holds(t, u.corral("logs", "fs").stdout, "start  run") })
		noError(t, os.RemoveAll(u.path(".local/state/corral/logs"))) // the trial start's
		return u
	}
	t.Run("gemini", func(t *testing.T) {
		gemini := fixture(t, "clients", "node_modules/.bin/gemini")
		u := wrap(t, func(u *user) {
			u.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
			u.write(".gemini/settings.json", `{"privacy": {"usageStatisticsEnabled": false}}`)
			u.mustRun(gemini, "mcp", "add", "-s", "user", "-e", "FOO=bar", "fs", server, u.dir)
		})
		r := u.run(gemini, "mcp", "list")
		holds(t, r.stdout+r.stderr, "corral run fs (stdio) - Connected")
	})
	t.Run("opencode", func(t *testing.T) {
		opencode := fixture(t, "clients", "node_modules/opencode-linux-"+map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]+"/bin/opencode")
		u := wrap(t, func(u *user) { u.mustRun(opencode, "mcp", "add", "fs", "--env", "FOO=bar", "--", server, u.dir) })
		r := u.run(opencode, "mcp", "list")
		holds(t, r.stdout+r.stderr, "connected", "corral run fs")
		lacks(t, r.stdout+r.stderr, "failed")
	})
	t.Run("codex", func(t *testing.T) {
		codex := fixture(t, "clients", "node_modules/.bin/codex")
		u := wrap(t, func(u *user) { u.mustRun(codex, "mcp", "add", "fs", "--env", "FOO=bar", "--", server, u.dir) })
		s := u.startCommand(codex, "app-server")
		s.send(`{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
		s.send(`{"method":"initialized"}`)
		s.send(`{"id":2,"method":"mcpServerStatus/list","params":{}}`)
		line := s.receive()
		for !strings.Contains(line, `"id":2`) {
			line = s.receive()
		}
		holds(t, line, "read_text_file")
	})
}
