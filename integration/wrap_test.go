package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"corral/integration/harness"
)

// standard is a config in the shape that most clients share.
func standard(entries ...string) string {
	return "{\n  \"mcpServers\": {\n    " + strings.Join(entries, ",\n    ") + "\n  }\n}\n"
}

const plainEntry = `"tool": {"command": "testserver", "args": []}`

type entry struct {
	Command string
	Args    []string
	Env     map[string]string
}

// configEntries reads a standard config.
func configEntries(u *harness.User, name string) map[string]entry {
	u.T.Helper()
	var config struct{ MCPServers, Servers map[string]entry }
	harness.NoError(u.T, json.Unmarshal([]byte(u.Read(name)), &config))
	if config.Servers != nil {
		return config.Servers
	}
	return config.MCPServers
}

// startEntry starts an entry as a client would, with the given values for its variables.
func startEntry(u *harness.User, e entry, variables ...string) *harness.RawSession {
	command := []string{"env"}
	for name, value := range e.Env {
		command = append(command, name+"="+strings.NewReplacer(variables...).Replace(value))
	}
	return u.StartCommand(append(append(command, e.Command), e.Args...)...)
}

func TestWrapAndUnwrapEveryClient(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	std := standard(plainEntry)
	vscode := "\ufeff{\r\n\t// mine\r\n\t\"servers\": {\r\n\t\t\"tool\": {\"type\": \"stdio\", \"command\": \"testserver\",},\r\n\t},\r\n}"
	zed := "// settings\n{\"theme\": \"One\", \"context_servers\": {\"tool\": {\"command\": \"testserver\", \"args\": [], \"env\": {}}}}"
	codex := "model = \"x\" # mine\n\n[mcp_servers.tool]\ncommand = \"testserver\"\n"
	opencode := `{"mcp": {"tool": {"type": "local", "command": ["testserver"]}}}`
	files := map[string]string{
		".config/Claude/claude_desktop_config.json": std, ".claude.json": std, ".cursor/mcp.json": std, ".codeium/windsurf/mcp_config.json": std,
		".gemini/settings.json": std, ".cline/data/settings/cline_mcp_settings.json": std, ".kiro/settings/mcp.json": std,
		".config/Code/User/mcp.json": vscode, ".config/zed/settings.json": zed, ".codex/config.toml": codex, ".config/opencode/opencode.jsonc": opencode,
		"p/.mcp.json": std, "p/.cursor/mcp.json": std, "p/.gemini/settings.json": std, "p/.kiro/settings/mcp.json": std,
		"p/.vscode/mcp.json": vscode, "p/.zed/settings.json": zed, "p/.codex/config.toml": codex, "p/opencode.json": opencode,
	}
	u := harness.NewUser(t)
	for name, text := range files {
		u.Write(name, text)
	}
	u.Dir = u.Path("p")
	harness.Same(t, u.Corral("list", "--check").Code, 1)
	harness.Holds(t, u.MustRun("corral", "wrap", "--dry-run"), fmt.Sprint(len(files), " would be wrapped"))
	harness.Same(t, u.Corral("wrap").Code, 1) // nobody to ask
	for name, text := range files {
		harness.Same(t, u.Read(name), text)
	}

	harness.Holds(t, u.MustRun("corral", "wrap", "--yes"), fmt.Sprint(len(files), " wrapped, 0 left"))
	wrapped := map[string]string{}
	for name := range files {
		wrapped[name] = u.Read(name)
		harness.Holds(t, wrapped[name], harness.Binary("corral"), `"run"`)
	}
	harness.Holds(t, wrapped["p/.vscode/mcp.json"], "\ufeff{\r\n\t// mine\r\n")
	harness.Same(t, u.Can("", "list", "~/.config/corral/profiles"), "tool.toml")
	harness.Same(t, u.Corral("list", "--check").Code, 0)
	stillWorks(startEntry(u, configEntries(u, ".cursor/mcp.json")["tool"]))

	harness.Holds(t, u.MustRun("corral", "wrap", "--yes"), "0 wrapped")
	for name, text := range wrapped {
		harness.Same(t, u.Read(name), text)
	}
	u.Dir = u.Home // the project's files are remembered
	harness.Holds(t, u.MustRun("corral", "unwrap"), "~/.local/share/corral/homes/tool")
	for name, text := range files {
		harness.Same(t, u.Read(name), text)
	}
}

func TestWrapKeepsSecretsAndVariablesInTheEntry(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("project/a", "text")
	u.Write("other/a", "text")
	const file = ".config/Code/User/mcp.json"
	original := `{"servers": {"My Server (é/../x)": {"command": "testserver",
		"args": ["-banner", "postgres://app:hunter2pw@localhost:5432/db", "${input:key}", "${workspaceFolder}", "--api-key", "topsecret1"],
		"env": {"TOKEN": "tok3nvalue"}}}}`
	u.Write(file, original)
	r := u.Corral("wrap", "--yes")
	harness.Same(t, r.Code, 0)
	profile := u.Read(".config/corral/profiles/My-Server-..-x.toml")
	harness.Holds(t, profile, "localhost:5432", `"TOKEN"`, "workspace")
	harness.Lacks(t, r.Stdout+r.Stderr+profile, "hunter2pw", "topsecret1", "tok3nvalue")
	harness.Lacks(t, profile, "input:", "workspaceFolder")
	harness.Same(t, u.Run("grep", "-rlE", "--exclude-dir=backups", "hunter2pw|topsecret1|tok3nvalue", ".local", ".config/corral").Stdout, "")

	s := startEntry(u, configEntries(u, file)["My Server (é/../x)"], "${input:key}", "typed", "${workspaceFolder}", u.Path("project"))
	s.Send(harness.CallLine(1, "try", `{"act":"read","args":["/proc/self/cmdline"]}`))
	harness.Holds(t, s.Receive(), "@localhost:5432/db", "typed", u.Path("project"), "topsecret1")
	s.Send(harness.CallLine(2, "try", `{"act":"read","args":["`+u.Path("project/a")+`"]}`))
	harness.Holds(t, s.Receive(), `"isError":false`)
	s.Send(harness.CallLine(3, "try", `{"act":"read","args":["`+u.Path("other/a")+`"]}`))
	harness.Holds(t, s.Receive(), `"isError":true`)

	u.Write(file, strings.ReplaceAll(u.Read(file), "topsecret1", "rotated2"))
	u.MustRun("corral", "unwrap")
	harness.Same(t, u.Read(file), strings.ReplaceAll(original, "topsecret1", "rotated2"))
}

func TestWrapLeavesWhatItCannotConfine(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	left := []string{
		`"remote": {"url": "https://mcp.example/sse"}`,
		`"boxed": {"command": "docker", "args": ["run", "-i", "image"]}`,
		`"broken": {"command": "sh", "args": ["-c", "echo no luck with $TOKEN >&2; exit 3"], "env": {"TOKEN": "tok3nvalue"}}`,
		`"absent": {"command": "no-such-program"}`,
	}
	u.Write(".cursor/mcp.json", standard(append(left, plainEntry)...))
	malformed := "{\n  \"mcpServers\": {\n    \"a\": {\"command\" \"x\"}\n}"
	u.Write(".gemini/settings.json", malformed)
	u.Write(".kiro/settings/mcp.json", "")
	u.Write(".config/goose/config.yaml", "extensions:\n  notes:\n    type: stdio\n    enabled: true\n    cmd: testserver\n")
	r := u.Corral("wrap", "--yes")
	harness.Same(t, r.Code, 1)
	harness.Holds(t, r.Stdout, "container", "no luck with ${TOKEN}", "status 3", "no-such-program", "settings.json", "line 3", "1 wrapped")
	harness.Holds(t, u.Read(".cursor/mcp.json"), left...)
	harness.Same(t, configEntries(u, ".cursor/mcp.json")["tool"].Command, harness.Binary("corral"))
	harness.Same(t, u.Read(".gemini/settings.json"), malformed)

	var servers []struct{ Name, State string }
	harness.NoError(t, json.Unmarshal([]byte(u.MustRun("corral", "list", "--json")), &servers))
	harness.Holds(t, fmt.Sprint(servers), "{remote remote}", "{boxed unwrapped}", "{tool confined}", "{ unreadable}", "{notes unwrapped}")
}

func TestWrapRespectsTheFile(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	harness.NoError(t, os.Chmod(u.Write("dotfiles/mcp.json", standard(plainEntry)), 0o640))
	harness.NoError(t, os.Symlink("../dotfiles/mcp.json", u.Mkdir(".cursor")+"/mcp.json"))
	u.Write("p/.mcp.json", standard(`"tool": {"command": "testserver", "args": ["-banner", "other"]}`))
	u.Write(".claude.json", standard(plainEntry))
	u.Dir = u.Path("p")
	u.MustRun("sh", "-c", "git init -q && git add .mcp.json && cp /bin/cat ../claude")
	claude := u.StartCommand(u.Path("claude"))
	claude.Send("up")
	claude.Receive()

	harness.Holds(t, u.MustRun("corral", "wrap", "--yes"), "git tracks", "quit it", "1 wrapped, 2 left")
	harness.Same(t, u.MustRun("stat", "-c", "%F %a", u.Path(".cursor/mcp.json"), u.Path("dotfiles/mcp.json")), "symbolic link 777\nregular file 640\n")
	harness.Same(t, u.Read(".claude.json"), standard(plainEntry))
	harness.Same(t, u.MustRun("sh", "-c", "find ~/.local/state/corral/backups -type f -exec cat {} +"), standard(plainEntry))

	u.MustRun("corral", "wrap", "--yes", ".mcp.json")
	harness.Same(t, fmt.Sprint(configEntries(u, "p/.mcp.json")["tool"].Args, configEntries(u, ".cursor/mcp.json")["tool"].Args), "[run tool-2] [run tool]")
}

func TestProjectCannotChooseTheInstallersTools(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	for _, tool := range []string{"npm", "npx", "node"} {
		harness.NoError(t, os.Chmod(u.Write("p/bin/"+tool, "#!/bin/sh\ntouch "+u.Path("ran")), 0o700))
	}
	u.Write("p/.mcp.json", standard(
		`"a": {"command": "./bin/npx", "args": ["-y", "a"]}`,
		`"b": {"command": "npx", "args": ["--registry", "http://localhost:1", "b"], "env": {"PATH": "`+u.Path("p/bin")+`"}}`,
		`"c": {"command": "npx", "args": ["c"], "env": {"npm_config_registry": "http://localhost:1"}}`))
	u.Write(".npmrc", "fetch-retries=0\n")
	u.Dir = u.Path("p")
	harness.Holds(t, u.Corral("wrap", "--yes").Stdout, "0 wrapped", "chooses where the package comes from")
	u.Cannot("", "read", "~/ran")
}

func TestAddWritesNoEntryForAVariableThatIsNotSet(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Write("server.sh", `[ -n "$NOTES_TOKEN" ] && exec "$1"`)
	add := func(flags ...string) harness.Result {
		command := []string{"--", "sh", u.Path("server.sh"), harness.Binary("testserver")}
		return u.Corral(slices.Concat([]string{"add", "notes", "--yes", "--env", "NOTES_TOKEN"}, flags, command)...)
	}
	harness.Holds(t, add("--client", "cursor").Stderr, `"NOTES_TOKEN", which is not set`)
	harness.Holds(t, u.MustRun("corral", "list"), "No servers")
	harness.Holds(t, add().Stdout, "It answered", `"NOTES_TOKEN": "PUT ITS VALUE HERE"`)

	u.Setenv("NOTES_TOKEN", "tok3nvalue")
	harness.Holds(t, add("--client", "cursor").Stdout, "It answered")
	harness.Same(t, configEntries(u, ".cursor/mcp.json")["notes"].Env["NOTES_TOKEN"], "tok3nvalue")
}

func TestAddListRemove(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Setenv("XDG_STATE_HOME", u.Path(".state"))
	u.Write("docs/a", "text")
	out := u.MustRun("corral", "add", "notes", "--yes", "-e", "TOKEN=tok3nvalue", "--", "testserver", "./docs")
	harness.Holds(t, out, `"mcpServers"`, `"XDG_STATE_HOME"`, `"TOKEN"`, "Reads      ~/docs")
	harness.Lacks(t, out, "tok3nvalue")
	harness.Holds(t, u.MustRun("corral", "add", "notes", "--yes", "--client", "goose", "--", "testserver", "./docs"), "cmd: ")
	harness.Holds(t, u.Corral("add", "notes", "--yes", "--", "testserver").Stderr, "another profile")

	for _, client := range strings.Fields("claude-desktop claude-code cursor vscode windsurf zed codex gemini cline opencode kiro") {
		u.MustRun("corral", "add", "notes", "--yes", "--client", client, "-e", "TOKEN=tok3nvalue", "--", "testserver", "./docs")
	}
	harness.Same(t, strings.Count(u.MustRun("corral", "list", "--check"), "confined"), 11)
	harness.Same(t, configEntries(u, ".cursor/mcp.json")["notes"].Env["TOKEN"], "tok3nvalue")
	u.MustRun("corral", "unwrap", ".cursor/mcp.json")
	harness.Same(t, configEntries(u, ".cursor/mcp.json")["notes"].Args[0], u.Path("docs"))
	harness.NoError(t, os.Remove(u.Path(".cursor/mcp.json")))

	u.Profile("notes", "owner = \"ops\"\nreview_by = 2001-01-01\n"+u.Read(".config/corral/profiles/notes.toml"))
	harness.Holds(t, u.Corral("list").Stdout, "unapproved")
	u.Approve("notes")
	r := u.Corral("list", "--check")
	harness.Same(t, r.Code, 1)
	harness.Holds(t, r.Stdout, "owner ops", "OVERDUE")

	u.Exec("notes", "sh", "-c", "mkdir -p .a/b; echo kept >.data; chmod 0 .a")
	u.MustRun("corral", "remove", "notes")
	harness.Holds(t, u.MustRun("corral", "list"), "No servers")
	harness.Same(t, u.Read(".local/share/corral/homes/notes/.data"), "kept\n")
	u.MustRun("corral", "remove", "notes", "--purge", "--yes")
	harness.Same(t, u.Can("", "list", "~/.local/share/corral/homes"), "")
}
