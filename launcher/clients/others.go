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
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		read := func(name string) []string {
			text, _ := os.ReadFile(filepath.Join(process, name)) // gone, or another user's
			return strings.Split(string(text), "\x00")
		}
		args := read("cmdline")
		claude := read("comm")[0] == "claude\n" || filepath.Base(args[0]) == "claude" ||
			len(args) > 1 && (strings.HasSuffix(args[1], "/bin/claude") || strings.HasSuffix(args[1], "/claude-code/cli.js"))
		if claude && slices.ContainsFunc(read("environ"), func(variable string) bool {
			value, ok := strings.CutPrefix(variable, "HOME=")
			return ok && realPath(value) == realPath(home)
		}) {
			return fmt.Sprintf("Claude Code is running (process %s) and would overwrite the change", filepath.Base(process))
		}
	}
	return ""
}
