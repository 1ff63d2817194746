package approval

import (
	"maps"
	"os"
	"path/filepath"
	"unicode/utf8"

	"corral/sandbox"
)

// protected are the names at the top of a write grant whose contents some
// program outside would run without being asked to.
var protected = [...]struct{ name, why string }{
	{".git", "git runs its hooks and config"},
	{".envrc", "direnv runs it"},
	{".mcp.json", "Claude Code starts the servers in it"},
	{".claude", "Claude Code runs its hooks"},
	{".vscode", "VS Code starts its servers and tasks"},
	{".devcontainer", "editors run its commands"},
	{".cursor", "Cursor starts the servers in it"},
	{".windsurf", "Windsurf runs its hooks"},
	{".zed", "Zed starts the servers in it"},
	{".codex", "Codex starts the servers in it"},
	{".gemini", "Gemini CLI starts the servers in it"},
	{".kiro", "Kiro starts the servers in it"},
	{".continue", "Continue starts the servers in it"},
	{".opencode", "opencode loads its plugins"},
	{"opencode.json", "opencode starts the servers in it"},
	{"opencode.jsonc", "opencode starts the servers in it"},
	{".idea", "JetBrains editors run its tasks"},
}

// Protected returns why a name at the top of a write grant is read-only, or "".
func Protected(name string) string {
	for _, row := range protected {
		if row.name == name {
			return row.why
		}
	}
	return ""
}

// ProtectedNames lists the names for which Protected has a reason.
func ProtectedNames() (names []string) {
	for _, row := range protected {
		names = append(names, row.name)
	}
	return names
}

// protect makes the protected names and the corral binary read-only where a
// write grant holds them. Only what is writable already is touched, so a link
// that a server planted under such a name gains it nothing.
func (a *Access) protect(f fence) {
	changes := map[string]sandbox.Access{}
	for dir, access := range a.granted {
		if access != sandbox.Write {
			continue
		}
		for _, row := range protected {
			path := filepath.Join(dir, row.name)
			if _, err := os.Lstat(path); err != nil {
				continue
			}
			real, links, _ := sandbox.Trace(path)
			if _, named := a.granted[real]; !named {
				changes[real] = sandbox.Read
			}
			for _, link := range links {
				changes[link.Path] = sandbox.Fixed
			}
		}
	}
	changes[f.binary] = sandbox.Read
	maps.DeleteFunc(changes, func(path string, _ sandbox.Access) bool {
		_, err := os.Lstat(path)
		return err != nil || !a.Writes(path) || !utf8.ValidString(path)
	})
	maps.Copy(a.granted, changes)
}
