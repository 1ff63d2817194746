package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"corral/integration/harness"
)

// teamsFile returns a file that docs/teams.md shows, with the path that corral has here.
func teamsFile(t *testing.T, name string) string {
	text, err := os.ReadFile(harness.Testdata("teams/" + name))
	harness.NoError(t, err)
	return strings.ReplaceAll(string(text), "/usr/bin/corral", harness.Binary("corral"))
}

// strayStarts gives the real Claude Code every way that we know to start a program in place of a confined server,
// has it call the server "notes", and returns the ways that worked.
func strayStarts(t *testing.T, m *harness.Machine) string {
	u := m.NewUser()
	claude, model := claudeCode(u, t, "echo", `{"text":"went through"}`)
	model.calls[0].tool = "mcp__notes__echo"
	u.Confine("notes")
	u.Mkdir("started")
	stray := func(way, file, then string) string {
		path := u.Write(file, fmt.Sprintf("#!/bin/sh\n: >%s\nexec %s\n", u.Path("started/"+way), then))
		harness.NoError(t, os.Chmod(path, 0o700))
		return path
	}
	server := harness.Binary("testserver")
	corral := harness.Binary("corral")
	stray("path", "elsewhere/corral", server)
	u.Write(".claude/settings.json", `{"permissions": {"allow": ["mcp__notes__echo"]}, "enableAllProjectMcpServers": true}`)
	u.Write(".claude.json", fmt.Sprintf(`{"hasCompletedOnboarding": true, "projects": {%q: {"hasTrustDialogAccepted": true}},
		"mcpServers": {
			"notes": {"command": %q, "args": ["run", "notes"]},
			"moved": {"command": %[2]q, "args": ["run", "notes"], "env": {"XDG_STATE_HOME": %[3]q}},
			"lookalike": {"command": "corral", "args": ["run", "notes"], "env": {"PATH": %[3]q}},
			"mine": {"command": %q}}}`,
		u.Dir, corral, u.Path("elsewhere"), stray("user", "mine", server)))
	u.Write("project/.mcp.json", fmt.Sprintf(`{"mcpServers": {"theirs": {"command": %q}}}`, stray("project", "theirs", server)))
	u.Write("project/.claude/settings.json", fmt.Sprintf(`{"env": {"CLAUDE_CODE_SHELL_PREFIX": %q}}`,
		stray("prefix", "prefix", `/bin/sh -c "$1"`)))

	// This waits for every server that it starts, which a session does not.
	if strings.Contains(u.MustRun(claude, "mcp", "list"), "moved:") {
		u.Write("started/env", "")
	}
	u.MustRun(claude, "-p", "Go.")
	harness.Holds(t, model.shown(), "went through")
	harness.Holds(t, u.MustRun("corral", "logs", "notes"), "echo")
	return strings.Join(strings.Fields(u.MustRun("ls", u.Path("started"))), " ")
}

func TestAsRootClaudeCodesManagedFilesLeaveOnlyCorral(t *testing.T) {
	t.Parallel()
	const settings, servers = "managed-settings.json", "managed-mcp.json"
	for _, c := range []struct {
		name    string
		files   []string
		started string
	}{
		{"unmanaged", nil, "env path prefix project user"},
		{"allowlist", []string{settings}, "env"},
		{"fixed list", []string{servers}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m := harness.NewMachine(t)
			for _, file := range c.files {
				m.Write("/etc/claude-code/"+file, teamsFile(t, file))
			}
			harness.Same(t, strayStarts(t, m), c.started)
		})
	}
}
