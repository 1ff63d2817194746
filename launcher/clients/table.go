// Package clients knows where MCP clients keep their configs, and reads and edits
// the servers in them. It knows nothing of sandboxes or approvals.
package clients

import (
	"cmp"
	"slices"
)

// A Client is one program that starts MCP servers.
type Client struct {
	ID, Name string

	user            []string // its configs beneath HOME; a new entry goes to the first, if none exists
	project         []string // the same beneath a project's folder
	folders         []string // beneath HOME: where it keeps its logins and its state
	commands        []string // beneath HOME: no list of servers, but it can name commands to run
	projectCommands []string // the same beneath a project's folder, but for the folders of its configs
	relocate        string   // a variable that replaces the first folder of its paths beneath HOME
	servers         []string // the key of its list of servers
	localType       string   // the "type" that it writes for a local server
	variables       string   // the pattern of what it expands

	// The rest is how a client differs from most.
	alwaysTOML   bool     // whatever its file is called
	programKey   string   // in place of "command"
	envKey       string   // in place of "env"
	commandList  bool     // its command is one list, of the program and the arguments
	projectsKey  string   // the key of a table of projects' folders, each with servers of its own
	ownTypes     []string // the "type"s of its own parts, which it lists among the servers
	extensions   bool     // an entry with no command is started by an extension
	emptiesUnset bool     // see EmptiesUnset
	yamlHead     string   // how an entry starts, if its config is YAML; %[1]s is the name
}

// keys returns the names under which an entry holds its program and its variables.
func (c Client) keys() (program, env string) {
	return cmp.Or(c.programKey, "command"), cmp.Or(c.envKey, "env")
}

// Table lists the known clients.
func Table() []Client {
	standard := []string{"mcpServers"}
	return []Client{{
		ID: "claude-desktop", Name: "Claude Desktop", servers: standard,
		user:     []string{".config/Claude/claude_desktop_config.json"},
		folders:  []string{".config/Claude"},
		commands: []string{".config/Claude/Claude Extensions"},
	}, {
		ID: "claude-code", Name: "Claude Code", servers: standard, localType: "stdio", variables: bracedOrDefault,
		user:    []string{".claude.json"},
		project: []string{".mcp.json"},
		commands: []string{
			".claude/settings.json", ".claude/settings.local.json", ".claude/plugins", ".claude/hooks",
			".claude/skills", ".claude/commands", ".claude/agents", ".claude/local", ".claude/shell-snapshots",
		},
		folders:         []string{".claude"},
		projectCommands: []string{".claude"},
		projectsKey:     "projects",
	}, {
		ID: "cursor", Name: "Cursor", servers: standard, variables: editorEnv + "|" + editorOther,
		user:     []string{".cursor/mcp.json"},
		project:  []string{".cursor/mcp.json"},
		commands: []string{".cursor/hooks.json", ".cursor/extensions", ".config/Cursor/User/settings.json"},
		folders:  []string{".cursor", ".config/Cursor"},
	}, {
		ID: "vscode", Name: "VS Code", servers: []string{"servers"}, localType: "stdio", variables: editorEnv + "|" + editorOther,
		user: []string{
			".config/Code/User/mcp.json", ".config/Code - Insiders/User/mcp.json",
			".config/Code/User/profiles/*/mcp.json", ".config/Code - Insiders/User/profiles/*/mcp.json",
		},
		project: []string{".vscode/mcp.json"},
		commands: []string{
			".config/Code/User/settings.json", ".config/Code - Insiders/User/settings.json",
			".config/Code/User/tasks.json", ".config/Code - Insiders/User/tasks.json",
			".vscode/extensions", ".vscode-insiders/extensions", ".vscode-server",
		},
		folders: []string{".config/Code", ".config/Code - Insiders", ".vscode-server/data"},
	}, {
		ID: "windsurf", Name: "Windsurf", servers: standard, variables: editorEnv,
		user:            []string{".codeium/windsurf/mcp_config.json", ".codeium/mcp_config.json", ".config/devin/mcp_config.json"},
		commands:        []string{".codeium/windsurf/hooks.json", ".windsurf/extensions"},
		folders:         []string{".codeium", ".config/Windsurf", ".config/devin"},
		projectCommands: []string{".windsurf"},
	}, {
		ID: "zed", Name: "Zed", servers: []string{"context_servers"}, extensions: true,
		user:     []string{".config/zed/settings.json"},
		project:  []string{".zed/settings.json"},
		commands: []string{".config/zed/tasks.json", ".local/share/zed/extensions"},
		folders:  []string{".config/zed"},
	}, {
		ID: "codex", Name: "Codex", servers: []string{"mcp_servers"}, relocate: "CODEX_HOME", alwaysTOML: true,
		user:     []string{".codex/config.toml"},
		project:  []string{".codex/config.toml"},
		commands: []string{".codex/hooks.json"},
		folders:  []string{".codex"},
	}, {
		ID: "gemini", Name: "Gemini CLI", servers: standard, variables: bracedOrDefault + "|" + bare, emptiesUnset: true,
		user:     []string{".gemini/settings.json"},
		project:  []string{".gemini/settings.json"},
		commands: []string{".gemini/extensions", ".gemini/commands", ".gemini/.env"},
		folders:  []string{".gemini"},
	}, {
		ID: "cline", Name: "Cline", servers: standard, variables: editorEnv,
		user: []string{
			".cline/data/settings/cline_mcp_settings.json",
			".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
		},
		folders:         []string{".cline"},
		projectCommands: []string{".clinerules/hooks"},
	}, {
		ID: "opencode", Name: "opencode", servers: []string{"mcp"}, localType: "local", variables: opencodeBraces,
		commandList: true, envKey: "environment",
		user:            []string{".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"},
		project:         []string{"opencode.json", "opencode.jsonc"},
		commands:        []string{".config/opencode/plugin", ".config/opencode/plugins"},
		folders:         []string{".config/opencode", ".local/share/opencode"},
		projectCommands: []string{".opencode"},
	}, {
		ID: "kiro", Name: "Kiro", servers: standard, variables: braced,
		user:     []string{".kiro/settings/mcp.json"},
		project:  []string{".kiro/settings/mcp.json"},
		commands: []string{".kiro/agents", ".kiro/extensions"},
		folders:  []string{".kiro", ".config/Kiro"},
	}, {
		ID: "continue", Name: "Continue", servers: standard, variables: doubleBraces,
		user:     []string{".continue/config.yaml", ".continue/mcpServers/*.yaml", ".continue/mcpServers/*.json"},
		project:  []string{".continue/mcpServers/*.yaml", ".continue/mcpServers/*.json"},
		commands: []string{".continue/mcpServers"},
		folders:  []string{".continue"},
		yamlHead: "mcpServers:\n  - name: %[1]s\n",
	}, {
		ID: "goose", Name: "Goose", servers: []string{"extensions"}, localType: "stdio",
		user:       []string{".config/goose/config.yaml"},
		folders:    []string{".config/goose"},
		programKey: "cmd", envKey: "envs",
		ownTypes: []string{"builtin", "platform", "frontend"},
		yamlHead: "extensions:\n  %[1]s:\n    name: %[1]s\n    type: stdio\n    enabled: true\n",
	}}
}

// unread lists the clients whose files are special places, though corral does not read their servers.
func unread() []Client {
	return []Client{{
		Name: "Copilot CLI", relocate: "COPILOT_HOME",
		folders:         []string{".copilot"},
		commands:        []string{".copilot"},
		projectCommands: []string{".github/mcp.json", ".github/hooks", ".github/copilot"},
	}, {
		Name:            "Roo Code",
		projectCommands: []string{".roo"},
	}}
}

// ByID finds a client. The ID of what it returns is empty if there is none.
func ByID(id string) Client {
	table := Table()
	if i := slices.IndexFunc(table, func(c Client) bool { return c.ID == id }); i >= 0 {
		return table[i]
	}
	return Client{}
}

// unknownClient reads a file in the shape that most clients share. Whatever looks
// like a variable is taken for one, so that it stays in the entry.
func unknownClient() Client {
	return Client{
		ID: "other", Name: "MCP client", servers: []string{"mcpServers"},
		variables: editorEnv + `|\$\{(?P<env>[A-Z_][A-Z0-9_]*)(?::-(?P<default>[^}]*))?\}|` + editorOther,
	}
}
