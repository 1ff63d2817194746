package clients

import (
	"slices"
	"strings"
	"unicode"

	"corral/profiles"
)

// A Restriction is a list in a client's own settings that limits a server's tools by their names.
type Restriction struct {
	File, Key string
	patterns  []string // in which * stands for any text
	lead      string   // what the client puts before a tool's name there, if the list is for all its servers
}

// Changes reports whether the list would treat a tool differently under another name.
func (r Restriction) Changes(tool, renamed string) bool {
	return slices.ContainsFunc(r.patterns, func(pattern string) bool {
		return r.matches(pattern, tool) != r.matches(pattern, renamed)
	})
}

func (r Restriction) matches(pattern, tool string) bool {
	if r.lead != "" {
		tool = forModels(r.lead + tool)
	}
	_, matches := profiles.Match(pattern, tool)
	return matches
}

// forModels spells a name as clients do for a model, whose API takes few signs.
func forModels(name string) string {
	return strings.Map(func(r rune) rune {
		isPlain := unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-'
		if isPlain && r <= unicode.MaxASCII {
			return r
		}
		return '_'
	}, name)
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
			found = append(found, Restriction{File: c.File.Path, Key: key, patterns: tools})
		}
	}
	switch c.File.Client.ID {
	case "claude-code":
		return append(found, claudeRestrictions(e, home, folder)...)
	case "opencode":
		return append(found, c.opencodeRestrictions(e)...)
	}
	return found
}

func claudeRestrictions(e Entry, home, folder string) (found []Restriction) {
	folders := slices.DeleteFunc([]string{e.Project, folder}, func(dir string) bool { return dir == "" })
	for _, path := range claudeSettings(home, folders) {
		for _, key := range []string{"deny", "ask"} {
			rules := listAt(path, "permissions", key)
			found = append(found, Restriction{File: path, Key: "permissions." + key, patterns: rules, lead: "mcp__" + e.Name + "__"})
		}
	}
	return found
}

// opencodeRestrictions reads the two tables whose keys are tools.
func (c *Config) opencodeRestrictions(e Entry) (found []Restriction) {
	for _, key := range []string{"tools", "permission"} {
		list := Restriction{File: c.File.Path, Key: key, lead: e.Name + "_"}
		for _, rule := range c.doc.root().at(key).children() {
			list.patterns = append(list.patterns, rule.name)
		}
		found = append(found, list)
	}
	return found
}
