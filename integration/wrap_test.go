package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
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

// entries reads a standard config.
func (u *user) entries(name string) map[string]entry {
	u.t.Helper()
	var config struct{ MCPServers, Servers map[string]entry }
	noError(u.t, json.Unmarshal([]byte(u.read(name)), &config))
	if config.Servers != nil {
		return config.Servers
	}
	return config.MCPServers
}

// startEntry starts an entry as a client would, with the given values for its variables.
func (u *user) startEntry(e entry, variables ...string) *rawSession {
	command := []string{"env"}
	for name, value := range e.Env {
		command = append(command, name+"="+strings.NewReplacer(variables...).Replace(value))
	}
	return u.startCommand(append(append(command, e.Command), e.Args...)...)
}

func TestWrapAndUnwrapEveryClient(t *testing.T) {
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
	u := newUser(t)
	for name, text := range files {
		u.write(name, text)
	}
	u.dir = u.path("p")
	same(t, u.corral("list", "--check").code, 1)
	holds(t, u.mustRun("corral", "wrap", "--dry-run"), fmt.Sprint(len(files), " would be wrapped"))
	same(t, u.corral("wrap").code, 1) // nobody to ask
	for name, text := range files {
		same(t, u.read(name), text)
	}

	holds(t, u.mustRun("corral", "wrap", "--yes"), fmt.Sprint(len(files), " wrapped, 0 left"))
	wrapped := map[string]string{}
	for name := range files {
		wrapped[name] = u.read(name)
		holds(t, wrapped[name], binary("corral"), `"run"`)
	}
	holds(t, wrapped["p/.vscode/mcp.json"], "\ufeff{\r\n\t// mine\r\n")
	same(t, u.can("", "list", "~/.config/corral/profiles"), "tool.toml")
	same(t, u.corral("list", "--check").code, 0)
	u.startEntry(u.entries(".cursor/mcp.json")["tool"]).stillWorks()

	holds(t, u.mustRun("corral", "wrap", "--yes"), "0 wrapped")
	for name, text := range wrapped {
		same(t, u.read(name), text)
	}
	u.dir = u.home // the project's files are remembered
	holds(t, u.mustRun("corral", "unwrap"), "~/.local/share/corral/homes/tool")
	for name, text := range files {
		same(t, u.read(name), text)
	}
}

func TestWrapKeepsSecretsAndVariablesInTheEntry(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("project/a", "text")
	u.write("other/a", "text")
	const file = ".config/Code/User/mcp.json"
	original := `{"servers": {"My Server (é/../x)": {"command": "testserver",
		"args": ["-banner", "postgres://app:hunter2pw@localhost:5432/db", "${input:key}", "${workspaceFolder}", "--api-key", "topsecret1"],
		"env": {"TOKEN": "tok3nvalue"}}}}`
	u.write(file, original)
	r := u.corral("wrap", "--yes")
	same(t, r.code, 0)
	profile := u.read(".config/corral/profiles/My-Server-..-x.toml")
	holds(t, profile, "localhost:5432", `"TOKEN"`, "workspace")
	lacks(t, r.stdout+r.stderr+profile, "hunter2pw", "topsecret1", "tok3nvalue")
	lacks(t, profile, "input:", "workspaceFolder")
	same(t, u.run("grep", "-rlE", "--exclude-dir=backups", "hunter2pw|topsecret1|tok3nvalue", ".local", ".config/corral").stdout, "")

	s := u.startEntry(u.entries(file)["My Server (é/../x)"], "${input:key}", "typed", "${workspaceFolder}", u.path("project"))
	s.send(callLine(1, "try", `{"act":"read","args":["/proc/self/cmdline"]}`))
	holds(t, s.receive(), "@localhost:5432/db", "typed", u.path("project"), "topsecret1")
	s.send(callLine(2, "try", `{"act":"read","args":["`+u.path("project/a")+`"]}`))
	holds(t, s.receive(), `"isError":false`)
	s.send(callLine(3, "try", `{"act":"read","args":["`+u.path("other/a")+`"]}`))
	holds(t, s.receive(), `"isError":true`)

	u.write(file, strings.ReplaceAll(u.read(file), "topsecret1", "rotated2"))
	u.mustRun("corral", "unwrap")
	same(t, u.read(file), strings.ReplaceAll(original, "topsecret1", "rotated2"))
}

func TestWrapLeavesWhatItCannotConfine(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	left := []string{
		`"remote": {"url": "https://mcp.example/sse"}`,
		`"boxed": {"command": "docker", "args": ["run", "-i", "image"]}`,
		`"broken": {"command": "sh", "args": ["-c", "echo no luck with $TOKEN >&2; exit 3"], "env": {"TOKEN": "tok3nvalue"}}`,
		`"absent": {"command": "no-such-program"}`,
	}
	u.write(".cursor/mcp.json", standard(append(left, plainEntry)...))
	malformed := "{\n  \"mcpServers\": {\n    \"a\": {\"command\" \"x\"}\n}"
	u.write(".gemini/settings.json", malformed)
	u.write(".kiro/settings/mcp.json", "")
	u.write(".config/goose/config.yaml", "extensions:\n  notes:\n    type: stdio\n    enabled: true\n    cmd: testserver\n")
	r := u.corral("wrap", "--yes")
	same(t, r.code, 1)
	holds(t, r.stdout, "container", "no luck with ${TOKEN}", "status 3", "no-such-program", "settings.json", "line 3", "1 wrapped")
	holds(t, u.read(".cursor/mcp.json"), left...)
	same(t, u.entries(".cursor/mcp.json")["tool"].Command, binary("corral"))
	same(t, u.read(".gemini/settings.json"), malformed)

	var servers []struct{ Name, State string }
	noError(t, json.Unmarshal([]byte(u.mustRun("corral", "list", "--json")), &servers))
	holds(t, fmt.Sprint(servers), "{remote remote}", "{boxed unwrapped}", "{tool confined}", "{ unreadable}", "{notes unwrapped}")
}

func TestWrapRespectsTheFile(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	noError(t, os.Chmod(u.write("dotfiles/mcp.json", standard(plainEntry)), 0o640))
	noError(t, os.Symlink("../dotfiles/mcp.json", u.mkdir(".cursor")+"/mcp.json"))
	u.write("p/.mcp.json", standard(`"tool": {"command": "testserver", "args": ["-banner", "other"]}`))
	u.write(".claude.json", standard(plainEntry))
	u.dir = u.path("p")
	u.mustRun("sh", "-c", "git init -q && git add .mcp.json && cp /bin/cat ../claude")
	claude := u.startCommand(u.path("claude"))
	claude.send("up")
	claude.receive()

	holds(t, u.mustRun("corral", "wrap", "--yes"), "git tracks", "quit it", "1 wrapped, 2 left")
	same(t, u.mustRun("stat", "-c", "%F %a", u.path(".cursor/mcp.json"), u.path("dotfiles/mcp.json")), "symbolic link 777\nregular file 640\n")
	same(t, u.read(".claude.json"), standard(plainEntry))
	same(t, u.mustRun("sh", "-c", "find ~/.local/state/corral/backups -type f -exec cat {} +"), standard(plainEntry))

	u.mustRun("corral", "wrap", "--yes", ".mcp.json")
	same(t, fmt.Sprint(u.entries("p/.mcp.json")["tool"].Args, u.entries(".cursor/mcp.json")["tool"].Args), "[run tool-2] [run tool]")
}

func TestProjectCannotChooseTheInstallersTools(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, tool := range []string{"npm", "npx", "node"} {
		noError(t, os.Chmod(u.write("p/bin/"+tool, "#!/bin/sh\ntouch "+u.path("ran")), 0o700))
	}
	u.write("p/.mcp.json", standard(
		`"a": {"command": "./bin/npx", "args": ["-y", "a"]}`,
		`"b": {"command": "npx", "args": ["--registry", "http://localhost:1", "b"], "env": {"PATH": "`+u.path("p/bin")+`"}}`,
		`"c": {"command": "npx", "args": ["c"], "env": {"npm_config_registry": "http://localhost:1"}}`))
	u.write(".npmrc", "fetch-retries=0\n")
	u.dir = u.path("p")
	holds(t, u.corral("wrap", "--yes").stdout, "0 wrapped", "chooses where the package comes from")
	u.cannot("", "read", "~/ran")
}

func TestAddListRemove(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("XDG_STATE_HOME", u.path(".state"))
	u.write("docs/a", "text")
	out := u.mustRun("corral", "add", "notes", "--yes", "-e", "TOKEN=tok3nvalue", "--", "testserver", "./docs")
	holds(t, out, `"mcpServers"`, `"XDG_STATE_HOME"`, `"TOKEN"`, "Reads      ~/docs")
	lacks(t, out, "tok3nvalue")
	holds(t, u.mustRun("corral", "add", "notes", "--yes", "--client", "goose", "--", "testserver", "./docs"), "cmd: ")
	holds(t, u.corral("add", "notes", "--yes", "--", "testserver").stderr, "another profile")

	for _, client := range strings.Fields("claude-desktop claude-code cursor vscode windsurf zed codex gemini cline opencode kiro") {
		u.mustRun("corral", "add", "notes", "--yes", "--client", client, "-e", "TOKEN=tok3nvalue", "--", "testserver", "./docs")
	}
	same(t, strings.Count(u.mustRun("corral", "list", "--check"), "confined"), 11)
	same(t, u.entries(".cursor/mcp.json")["notes"].Env["TOKEN"], "tok3nvalue")
	u.mustRun("corral", "unwrap", ".cursor/mcp.json")
	same(t, u.entries(".cursor/mcp.json")["notes"].Args[0], u.path("docs"))
	noError(t, os.Remove(u.path(".cursor/mcp.json")))

	u.profile("notes", "owner = \"ops\"\nreview_by = 2001-01-01\n"+u.read(".config/corral/profiles/notes.toml"))
	holds(t, u.corral("list").stdout, "unapproved")
	u.approve("notes")
	r := u.corral("list", "--check")
	same(t, r.code, 1)
	holds(t, r.stdout, "owner ops", "OVERDUE")

	u.exec("notes", "sh", "-c", "mkdir -p .a/b; echo kept >.data; chmod 0 .a")
	u.mustRun("corral", "remove", "notes")
	holds(t, u.mustRun("corral", "list"), "No servers")
	same(t, u.read(".local/share/corral/homes/notes/.data"), "kept\n")
	u.mustRun("corral", "remove", "notes", "--purge", "--yes")
	same(t, u.can("", "list", "~/.local/share/corral/homes"), "")
}
