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

	user            []string            // its configs beneath HOME; a new entry goes to the first, if none exists
	project         []string            // the same beneath a project's folder
	folders         []string            // beneath HOME: where it keeps its logins and its state
	commands        []string            // beneath HOME: no list of servers, but it can name commands to run
	projectCommands []string            // the same beneath a project's folder, but for the folders of its configs
	system          []string            // absolute: the configs that an administrator keeps for every user
	moves           []move              // the variables that put any of its paths elsewhere
	climbs          climb               // how far above its working folder it looks for a project's configs
	plugins         func(*pluginSearch) // finds what its plugins declare
	servers         []string            // the key of its list of servers
	localType       string              // the "type" that it writes for a local server
	variables       string              // the pattern of what it expands

	// The rest is how a client differs from most.
	alwaysTOML   bool     // whatever its file is called
	programKey   string   // in place of "command"
	envKey       string   // in place of "env"
	commandList  bool     // its command is one list, of the program and the arguments
	projectsKey  string   // the key of a table of projects' folders, each with servers of its own
	ownTypes     []string // the "type"s of its own parts, which it lists among the servers
	extensions   bool     // an entry with no command is started by an extension
	emptiesUnset bool     // see EmptiesUnset
	flat         bool     // a project's config may hold its servers at the top, under no key
	lodges       bool     // see Footprint.Lodges
	merges       bool     // it loads all its user-level configs at once
	offKey       offKey   // the one by which its docs let an entry turn itself off, if any
	borrows      string   // another client's project config that it loads too
	yamlHead     string   // how an entry starts, if its config is YAML; %[1]s is the name
}

// keys returns the names under which an entry holds its program and its variables.
func (c Client) keys() (program, env string) {
	return cmp.Or(c.programKey, "command"), cmp.Or(c.envKey, "env")
}

// Table lists the known clients.
func Table() []Client {
	standard := []string{"mcpServers"}
	editors := editorFolders()
	editorMoves := []move{
		{"VSCODE_PORTABLE", ".config/Code", "user-data"},
		{"VSCODE_PORTABLE", ".vscode/extensions", "extensions"},
		{"VSCODE_APPDATA", ".config/Code", "Code"},
		{"VSCODE_APPDATA", ".config/Code - Insiders", "Code - Insiders"},
		{"VSCODE_APPDATA", ".config/VSCodium", "VSCodium"},
		{"VSCODE_APPDATA", ".config/Code - OSS", "Code - OSS"},
	}
	editorsAndForks := append(editorFolders(), ".config/Cursor", ".config/Windsurf")
	return []Client{{
		ID: "claude-desktop", Name: "Claude Desktop", servers: standard,
		user:     []string{".config/Claude/claude_desktop_config.json"},
		folders:  []string{".config/Claude"},
		commands: []string{".config/Claude/Claude Extensions", ".config/Claude/Claude Extensions Settings"},
		plugins:  (*pluginSearch).claudeDesktop,
	}, {
		ID: "claude-code", Name: "Claude Code", servers: standard, localType: "stdio", variables: bracedOrDefault,
		user:    []string{".claude.json"},
		project: []string{".mcp.json"},
		commands: []string{
			".claude/settings.json", ".claude/settings.local.json", ".claude/plugins", ".claude/hooks",
			".claude/skills", ".claude/commands", ".claude/agents", ".claude/local", ".claude/shell-snapshots",
		},
		folders:         []string{".claude"},
		projectCommands: []string{".claude", ".claude-plugin"},
		system:          []string{"/etc/claude-code/managed-mcp.json"},
		moves: []move{
			{"CLAUDE_CODE_PLUGIN_CACHE_DIR", ".claude/plugins", ""},
			{"CLAUDE_CONFIG_DIR", ".claude", ""},
			{"CLAUDE_CONFIG_DIR", ".claude.json", ".claude.json"},
		},
		climbs:      toRoot,
		plugins:     (*pluginSearch).claudeCode,
		projectsKey: "projects",
	}, {
		ID: "cursor", Name: "Cursor", servers: standard, variables: editorEnv + "|" + editorOther,
		user:     []string{".cursor/mcp.json"},
		project:  []string{".cursor/mcp.json"},
		commands: []string{".cursor/hooks.json", ".cursor/extensions", ".config/Cursor/User/settings.json"},
		folders:  []string{".cursor", ".config/Cursor"},
	}, {
		ID: "vscode", Name: "VS Code", servers: []string{"servers"}, localType: "stdio", variables: editorEnv + "|" + editorOther,
		user:    inEach(editors, "User/mcp.json", "User/profiles/*/mcp.json"),
		project: []string{".vscode/mcp.json"},
		commands: append(inEach(editors, "User/settings.json", "User/tasks.json"),
			".vscode/extensions", ".vscode-insiders/extensions", ".vscode-oss/extensions", ".vscode-server", ".vscode-server-insiders"),
		folders: editors,
		borrows: ".mcp.json",
		moves:   editorMoves,
	}, {
		ID: "windsurf", Name: "Windsurf", servers: standard, variables: editorEnv,
		offKey:          disabledKey,
		user:            []string{".codeium/windsurf/mcp_config.json", ".codeium/mcp_config.json", ".config/devin/mcp_config.json"},
		commands:        []string{".codeium/windsurf/hooks.json", ".windsurf/extensions"},
		folders:         []string{".codeium", ".config/Windsurf", ".config/devin"},
		projectCommands: []string{".windsurf"},
	}, {
		ID: "zed", Name: "Zed", servers: []string{"context_servers"}, extensions: true,
		offKey:   enabledKey,
		user:     []string{".config/zed/settings.json", ".var/app/dev.zed.Zed/config/zed/settings.json"},
		project:  []string{".zed/settings.json"},
		commands: []string{".config/zed/tasks.json", ".local/share/zed/extensions"},
		folders:  []string{".config/zed"},
	}, {
		ID: "codex", Name: "Codex", servers: []string{"mcp_servers"}, alwaysTOML: true,
		offKey:          enabledKey,
		user:            []string{".codex/config.toml"},
		project:         []string{".codex/config.toml"},
		commands:        []string{".codex/hooks.json", ".codex/plugins"},
		projectCommands: []string{".codex-plugin"},
		system:          []string{"/etc/codex/config.toml", "/etc/codex/managed_config.toml"},
		moves:           []move{{"CODEX_HOME", ".codex", ""}},
		climbs:          toRepository,
		plugins:         (*pluginSearch).codex,
		folders:         []string{".codex"},
	}, {
		ID: "gemini", Name: "Gemini CLI", servers: standard, variables: bracedOrDefault + "|" + bare, emptiesUnset: true,
		user:            []string{".gemini/settings.json"},
		project:         []string{".gemini/settings.json"},
		commands:        []string{".gemini/extensions", ".gemini/commands", ".gemini/.env"},
		folders:         []string{".gemini"},
		projectCommands: []string{"gemini-extension.json"},
		system:          []string{"/etc/gemini-cli/settings.json", "/etc/gemini-cli/system-defaults.json"},
		moves: []move{
			{"GEMINI_CLI_HOME", ".gemini", ".gemini"},
			{"GEMINI_CLI_SYSTEM_SETTINGS_PATH", "/etc/gemini-cli/settings.json", ""},
			{"GEMINI_CLI_SYSTEM_DEFAULTS_PATH", "/etc/gemini-cli/system-defaults.json", ""},
			{"GEMINI_CLI_SYSTEM_SETTINGS_PATH", "/etc/gemini-cli/system-defaults.json", "../system-defaults.json"},
		},
		plugins: func(s *pluginSearch) { s.extensions("gemini") },
	}, {
		ID: "qwen", Name: "Qwen Code", servers: standard, variables: braced + "|" + bare,
		user:            []string{".qwen/settings.json"},
		project:         []string{".qwen/settings.json"},
		commands:        []string{".qwen/extensions", ".qwen/commands", ".qwen/.env"},
		folders:         []string{".qwen"},
		projectCommands: []string{"qwen-extension.json"},
		system:          []string{"/etc/qwen-code/settings.json", "/etc/qwen-code/system-defaults.json"},
		moves: []move{
			{"QWEN_HOME", ".qwen", ""},
			{"QWEN_CODE_SYSTEM_SETTINGS_PATH", "/etc/qwen-code/settings.json", ""},
			{"QWEN_CODE_SYSTEM_DEFAULTS_PATH", "/etc/qwen-code/system-defaults.json", ""},
		},
		plugins: func(s *pluginSearch) { s.extensions("qwen") },
	}, {
		// VS Code reads its user config too, and both read a project's .mcp.json.
		ID: "copilot", Name: "Copilot CLI", servers: standard, localType: "local", variables: bracedOrDefault + "|" + bare,
		user:            []string{".copilot/mcp-config.json"},
		project:         []string{".github/mcp.json"},
		commands:        []string{".copilot"},
		folders:         []string{".copilot"},
		projectCommands: []string{".github/hooks", ".github/copilot", ".github/plugin", ".plugin"},
		moves:           []move{{"COPILOT_HOME", ".copilot", ""}},
		climbs:          toRepository,
		plugins:         (*pluginSearch).copilot,
		flat:            true,
		borrows:         ".mcp.json",
	}, {
		ID: "cline", Name: "Cline", servers: standard, variables: editorEnv,
		offKey: disabledKey,
		user: append([]string{".cline/data/settings/cline_mcp_settings.json"},
			inEach(editorsAndForks, "User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json")...),
		moves: append([]move{
			{"CLINE_MCP_SETTINGS_PATH", ".cline/data/settings/cline_mcp_settings.json", ""},
			{"CLINE_DATA_DIR", ".cline/data", ""},
			{"CLINE_DIR", ".cline", ""},
		}, editorMoves...),
		folders:         []string{".cline"},
		projectCommands: []string{".clinerules/hooks"},
	}, {
		ID: "roo", Name: "Roo Code", servers: standard, variables: editorEnv,
		offKey:  disabledKey,
		user:    inEach(editorsAndForks, "User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json"),
		project: []string{".roo/mcp.json"},
		moves:   editorMoves,
	}, {
		ID: "opencode", Name: "opencode", servers: []string{"mcp"}, localType: "local", variables: opencodeBraces,
		offKey:      enabledKey,
		merges:      true,
		commandList: true, envKey: "environment",
		user: []string{
			".config/opencode/opencode.json", ".config/opencode/opencode.jsonc", ".config/opencode/config.json",
			".opencode/opencode.json", ".opencode/opencode.jsonc",
		},
		system: []string{"/etc/opencode/opencode.json", "/etc/opencode/opencode.jsonc"},
		moves: []move{
			{"OPENCODE_CONFIG", ".config/opencode/opencode.json", ""},
			{"OPENCODE_CONFIG_DIR", ".config/opencode", ""},
		},
		climbs:   toRepositoryOrRoot,
		project:  []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"},
		commands: []string{".config/opencode/plugin", ".config/opencode/plugins"},
		folders:  []string{".config/opencode", ".local/share/opencode"},
	}, {
		ID: "kiro", Name: "Kiro", servers: standard, variables: braced,
		offKey:   disabledKey,
		user:     []string{".kiro/settings/mcp.json", ".kiro/agents/*.json"},
		project:  []string{".kiro/settings/mcp.json", ".kiro/agents/*.json"},
		commands: []string{".kiro/agents", ".kiro/extensions"},
		folders:  []string{".kiro", ".config/Kiro"},
	}, {
		ID: "amazon-q", Name: "Amazon Q", servers: standard, lodges: true, variables: editorEnv,
		offKey:   disabledKey,
		user:     []string{".aws/amazonq/mcp.json", ".aws/amazonq/default.json", ".aws/amazonq/cli-agents/*.json"},
		project:  []string{".amazonq/mcp.json", ".amazonq/default.json", ".amazonq/cli-agents/*.json"},
		commands: []string{".aws/amazonq/cli-agents"},
	}, {
		ID: "continue", Name: "Continue", servers: standard, variables: doubleBraces, merges: true,
		user:     []string{".continue/config.yaml", ".continue/mcpServers/*.yaml", ".continue/mcpServers/*.json"},
		project:  []string{".continue/mcpServers/*.yaml", ".continue/mcpServers/*.json"},
		commands: []string{".continue/mcpServers"},
		folders:  []string{".continue"},
		moves:    []move{{"CONTINUE_GLOBAL_DIR", ".continue", ""}},
		yamlHead: "mcpServers:\n  - name: %[1]s\n",
	}, {
		ID: "goose", Name: "Goose", servers: []string{"extensions"}, localType: "stdio",
		offKey:     enabledKey,
		user:       []string{".config/goose/config.yaml"},
		folders:    []string{".config/goose"},
		moves:      []move{{"GOOSE_PATH_ROOT", ".config/goose", "config"}},
		programKey: "cmd", envKey: "envs",
		ownTypes: []string{"builtin", "platform", "frontend"},
		yamlHead: "extensions:\n  %[1]s:\n    name: %[1]s\n    type: stdio\n    enabled: true\n",
	}}
}

// editorFolders returns where the builds of VS Code keep a user's data, beneath HOME.
func editorFolders() []string {
	return []string{
		".config/Code", ".config/Code - Insiders", ".config/VSCodium", ".config/Code - OSS",
		".vscode-server/data", ".vscode-server-insiders/data",
		"snap/code/current/.config/Code", "snap/codium/current/.config/VSCodium",
		".var/app/com.visualstudio.code/config/Code", ".var/app/com.vscodium.codium/config/VSCodium",
		".var/app/com.visualstudio.code-oss/config/Code - OSS",
	}
}

func inEach(folders []string, names ...string) (paths []string) {
	for _, name := range names {
		for _, folder := range folders {
			paths = append(paths, folder+"/"+name)
		}
	}
	return paths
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

// An offKey is a key of an entry, and the value that turns the entry off.
type offKey struct{ name, value string }

var (
	disabledKey = offKey{"disabled", "true"}
	enabledKey  = offKey{"enabled", "false"}
)
