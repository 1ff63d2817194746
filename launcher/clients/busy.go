package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Busy says why the file must not be edited now, or returns "". Claude Code keeps
// its own state in ~/.claude.json, and writes the whole file back while it runs.
func (f File) Busy(home string) string {
	if realPath(f.Path) != realPath(filepath.Join(home, ".claude.json")) {
		return ""
	}
	folders, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	for _, folder := range folders {
		if p := process(folder); p.isClaudeCode() && p.hasHome(home) {
			return fmt.Sprintf("Claude Code is running (process %s) and would overwrite the change", filepath.Base(folder))
		}
	}
	return ""
}

// A process is a folder in /proc.
type process string

// words returns at least one word, which is empty if the process is gone or another user's.
func (p process) words(file string) []string {
	content, _ := os.ReadFile(filepath.Join(string(p), file))
	return strings.Split(string(content), "\x00")
}

func (p process) isClaudeCode() bool {
	args := p.words("cmdline")
	if p.words("comm")[0] == "claude\n" || filepath.Base(args[0]) == "claude" {
		return true
	}
	if len(args) < 2 {
		return false
	}
	script := args[1] // as node is given it
	return strings.HasSuffix(script, "/bin/claude") || strings.HasSuffix(script, "/claude-code/cli.js")
}

func (p process) hasHome(home string) bool {
	return slices.ContainsFunc(p.words("environ"), func(variable string) bool {
		value, isHome := strings.CutPrefix(variable, "HOME=")
		return isHome && realPath(value) == realPath(home)
	})
}
