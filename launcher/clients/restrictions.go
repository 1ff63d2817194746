package clients

import (
	"slices"
	"strings"
)

// A Restriction is a list in a client's own settings that limits a server's tools by their names.
type Restriction struct {
	File, Key string
	Tools     []string // in which * stands for any text
}

// restrictingKeys are the keys by which an entry says which tools are on, or which are off.
var restrictingKeys = [...]string{
	"includeTools", "excludeTools", // Gemini CLI, Qwen Code
	"enabled_tools", "disabled_tools", // Codex
	"disabledTools",   // Windsurf, Roo Code, Kiro
	"tools",           // Copilot CLI
	"available_tools", // Goose
}

// Restrictions returns those that hold for an entry, as far as corral knows the client's settings.
// The folder is a project whose settings count too.
func (c *Config) Restrictions(e Entry, home, folder string) (found []Restriction) {
	for _, key := range restrictingKeys {
		if tools, _ := c.doc.root().at(e.key...).at(key).words(); len(tools) > 0 {
			found = append(found, Restriction{File: c.File.Path, Key: key, Tools: tools})
		}
	}
	if c.File.Client.ID != "claude-code" {
		return found
	}
	folders := slices.DeleteFunc([]string{e.Project, folder}, func(dir string) bool { return dir == "" })
	for _, path := range claudeSettings(home, folders) {
		for _, key := range []string{"deny", "ask"} {
			if tools := claudeToolsOf(e, listAt(path, "permissions", key)); len(tools) > 0 {
				found = append(found, Restriction{File: path, Key: "permissions." + key, Tools: tools})
			}
		}
	}
	return found
}

// claudeToolsOf returns the entry's tools that Claude Code's permission rules name.
func claudeToolsOf(e Entry, rules []string) (tools []string) {
	for _, rule := range rules {
		if tool, isEntrys := strings.CutPrefix(rule, "mcp__"+e.Name+"__"); isEntrys {
			tools = append(tools, tool)
		}
	}
	return tools
}
