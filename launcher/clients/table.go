// Package clients knows where MCP clients keep their configs.
// It knows nothing of sandboxes or approvals.
package clients

import (
	"path/filepath"
	"strings"
)

// A Client is one program that starts MCP servers.
type Client struct {
	Name string
	User []string // its configs beneath HOME
}

// Table lists the known clients.
func Table() []Client {
	return []Client{
		{Name: "Claude Desktop", User: []string{".config/Claude/claude_desktop_config.json"}},
		{Name: "Claude Code", User: []string{".claude.json", ".claude/settings.json"}},
		{Name: "Cursor", User: []string{".cursor/mcp.json"}},
		{Name: "VS Code", User: []string{".config/Code/User/mcp.json", ".config/Code - Insiders/User/mcp.json"}},
		{Name: "Windsurf", User: []string{".codeium/windsurf/mcp_config.json", ".codeium/mcp_config.json", ".config/devin/mcp_config.json"}},
		{Name: "Zed", User: []string{".config/zed/settings.json"}},
		{Name: "Codex", User: []string{".codex/config.toml"}},
		{Name: "Gemini CLI", User: []string{".gemini/settings.json"}},
		{Name: "Cline", User: []string{".cline/data/settings/cline_mcp_settings.json", ".config/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"}},
		{Name: "opencode", User: []string{".config/opencode/opencode.json", ".config/opencode/opencode.jsonc"}},
		{Name: "Kiro", User: []string{".kiro/settings/mcp.json"}},
		{Name: "Continue", User: []string{".continue/config.yaml"}},
		{Name: "Goose", User: []string{".config/goose/config.yaml"}},
	}
}

// UserConfigs returns every place for a user-level config, whether it exists or
// not. configHome is XDG_CONFIG_HOME, which some clients follow and some do not.
func UserConfigs(home, configHome string) (paths []string) {
	for _, client := range Table() {
		for _, path := range client.User {
			paths = append(paths, filepath.Join(home, path))
			if rest, ok := strings.CutPrefix(path, ".config/"); ok && configHome != filepath.Join(home, ".config") {
				paths = append(paths, filepath.Join(configHome, rest))
			}
		}
	}
	return paths
}
