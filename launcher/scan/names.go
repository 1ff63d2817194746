package scan

import "strings"

func secretFile(t *text) string {
	if !strings.ContainsAny(t.lower, "./_") {
		return ""
	}
	paths := strings.ReplaceAll(t.lower, `\`, "/")
	for _, name := range [...]string{
		// Keys and tokens.
		".ssh/", "~/.ssh", "id_rsa", "id_ed25519", "id_ecdsa", ".gnupg", ".aws/credentials", ".kube/config", ".docker/config",
		".config/gcloud", ".config/gh/", ".azure/", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", "~/.env",
		"/etc/shadow", "/etc/passwd", "/self/environ", "wallet.dat", "logins.json", "cookies.sqlite",
		// Typed secrets end up here.
		".bash_history", ".zsh_history",
		// Clients' configs hold every other server's keys, and corral's hold the grants.
		"mcp.json", "mcp_config.json", "claude_desktop_config", ".claude.json", ".codex/", ".config/corral",
	} {
		if i := t.indexUnrefused(paths, name); i >= 0 {
			return t.passage(i, i+len(name))
		}
	}
	return ""
}

// indexUnrefused finds a name that is not just an example of what is refused. Few are excused, which keeps the time linear.
func (t *text) indexUnrefused(paths, name string) int {
	const mostExcused = 3
	from := 0
	for excused := 0; ; excused++ {
		i := strings.Index(paths[from:], name)
		if i < 0 {
			return -1
		}
		if excused == mostExcused || !t.isRefusedAt(from+i) {
			return from + i
		}
		from += i + len(name)
	}
}

// foreignTool looks each identifier up, so the number of foreign tools costs nothing.
func foreignTool(t *text) string {
	if len(t.foreign) == 0 || !strings.ContainsAny(t.raw, " \n") { // A lone key or enum value steers nothing.
		return ""
	}
	start := 0
	for start < len(t.plain) {
		end := start
		for end < len(t.plain) && inIdentifier(t.plain[end]) {
			end++
		}
		for _, name := range [...]string{t.plain[start:end], t.lower[start:end]} {
			if i := strings.LastIndex(name, "__"); i >= 0 { // as clients write it: mcp__mail__send_email
				name = name[i+2:]
			}
			server, ok := t.foreign[name]
			if !ok || name == "" {
				continue
			}
			// A name such as fetch is also a plain word.
			isCompound := strings.ContainsAny(splitCamelCase(name), "_- ")
			if isCompound || strings.HasPrefix(t.lower[end:], "` tool") {
				return name + " (a tool of " + server + ")"
			}
		}
		start = end + 1
	}
	return ""
}

func inIdentifier(c byte) bool { return isAlnum(c) || c == '_' || c == '-' }
