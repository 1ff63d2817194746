// Package clients knows where MCP clients keep their configs, and reads and edits
// the servers in them. It knows nothing of sandboxes or approvals.
package clients

import "slices"

// A Client is one program that starts MCP servers.
type Client struct {
	ID, Name string

	user      []string // its configs beneath HOME; a new entry goes to the first, if none exists
	project   []string // the same beneath a project's folder
	sensitive []string // beneath HOME: no list of servers, but it can name commands to run
	relocate  string   // a variable that replaces the first folder of its paths beneath HOME
	servers   []string // the key of its list of servers
	localType string   // the "type" that it writes for a local server
	variables string   // the pattern of what it expands
}

// Table lists the known clients.
func Table() []Client {
	standard := []string{"mcpServers"}
	return []Client{{
		ID: "claude-desktop", Name: "Claude Desktop", servers: standard,
		user: []string{".config/Claude/claude_desktop_config.json"},
	}, {
		ID: "claude-code", Name: "Claude Code", servers: standard, localType: "stdio", variables: bracedOrDefault,
		user:      []string{".claude.json"},
		project:   []string{".mcp.json"},
		sensitive: []string{".claude/settings.json", ".claude/settings.local.json"},
	}, {
		ID: "cursor", Name: "Cursor", servers: standard, variables: editorEnv + "|" + editorOther,
		user:      []string{".cursor/mcp.json"},
		project:   []string{".cursor/mcp.json"},
		sensitive: []string{".cursor/hooks.json"},
	}, {
		ID: "vscode", Name: "VS Code", servers: []string{"servers"}, localType: "stdio", variables: editorEnv + "|" + editorOther,
		user: []string{
			".config/Code/User/mcp.json", ".config/Code - Insiders/User/mcp.json",
			".config/Code/User/profiles/*/mcp.json", ".config/Code - Insiders/User/profiles/*/mcp.json",
		},
		project: []string{".vscode/mcp.json"},
		sensitive: []string{
			".config/Code/User/settings.json", ".config/Code - Insiders/User/settings.json",
			".config/Code/User/tasks.json", ".config/Code - Insiders/User/tasks.json",
		},
	}, {
		ID: "windsurf", Name: "Windsurf", servers: standard, variables: editorEnv,
		user:      []string{".codeium/windsurf/mcp_config.json", ".codeium/mcp_config.json", ".config/devin/mcp_config.json"},
		sensitive: []string{".codeium/windsurf/hooks.json"},
	}, {
		ID: "zed", Name: "Zed", servers: []string{"context_servers"},
		user:      []string{".config/zed/settings.json"},
		project:   []string{".zed/settings.json"},
		sensitive: []string{".config/zed/tasks.json"},
	}, {
		ID: "codex", Name: "Codex", servers: []string{"mcp_servers"}, relocate: "CODEX_HOME",
		user:      []string{".codex/config.toml"},
		project:   []string{".codex/config.toml"},
		sensitive: []string{".codex/hooks.json"},
	}, {
		ID: "gemini", Name: "Gemini CLI", servers: standard, variables: bracedOrDefault + "|" + bare,
		user:    []string{".gemini/settings.json"},
		project: []string{".gemini/settings.json"},
	}, {
		ID: "cline", Name: "Cline", servers: standard, variables: editorEnv,
		user: []string{
			".cline/data/settings/cline_mcp_settings.json",
			".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
		},
	}, {
		ID: "opencode", Name: "opencode", servers: []string{"mcp"}, localType: "local", variables: opencodeBraces,
		user:    []string{".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"},
		project: []string{"opencode.json", "opencode.jsonc"},
	}, {
		ID: "kiro", Name: "Kiro", servers: standard, variables: braced,
		user:    []string{".kiro/settings/mcp.json"},
		project: []string{".kiro/settings/mcp.json"},
	}, {
		ID: "continue", Name: "Continue", servers: standard, variables: doubleBraces,
		user:    []string{".continue/config.yaml", ".continue/mcpServers/*.yaml", ".continue/mcpServers/*.json"},
		project: []string{".continue/mcpServers/*.yaml", ".continue/mcpServers/*.json"},
	}, {
		ID: "goose", Name: "Goose", servers: []string{"extensions"}, localType: "stdio",
		user: []string{".config/goose/config.yaml"},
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
