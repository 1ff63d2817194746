package integration

import (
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
