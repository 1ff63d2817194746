package catalog

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strings"

	"corral/sandbox/egress"
)

// protocolPorts are the usual ports of what a setting or a package may be named after.
var protocolPorts = [...]struct{ words, port string }{
	{"imap", "993"},
	{"smtp", "587"},
	{"pg postgres postgresql", "5432"},
	{"mysql mariadb", "3306"},
	{"mssql sqlserver", "1433"},
	{"redis valkey", "6379"},
	{"mongo mongodb", "27017"},
	{"clickhouse", "8443"},
}

// addNamedHosts allows the hosts that the entry gives without a URL, as in DB_HOST and DB_PORT.
func (d *draft) addNamedHosts() {
	if d.Known {
		return // its entry lists the settings that name a host
	}
	hostSetting := regexp.MustCompile(`(?i)^(.*?)(host|hostname|domain|endpoint)$`)
	plainHost := regexp.MustCompile(`^([A-Za-z0-9.-]+)(?::(\d+))?$`)
	for _, s := range d.settings {
		name := hostSetting.FindStringSubmatch(s.name)
		value := plainHost.FindStringSubmatch(s.value)
		if name != nil && value != nil {
			prefix := name[1]
			d.addNamedHost(prefix, strings.ToLower(value[1]), cmp.Or(value[2], d.valueOf(prefix+"port")))
		}
	}
}

func (d *draft) addNamedHost(prefix, host, port string) {
	words := wordsOf(prefix)
	usualPort := cmp.Or(portAmong(words), portAmong(wordsOf(d.server.Package)))
	if isListening(words) && usualPort == "" && isPrivate(host) {
		return
	}
	port = cmp.Or(port, usualPort)
	if port == "" {
		if strings.Contains(host, ".") && !isPrivate(host) {
			d.allowHost(host)
		}
		return
	}
	pattern := strings.TrimSuffix(net.JoinHostPort(host, port), ":443")
	if _, err := egress.ParseHost(pattern, true); err == nil {
		d.allowEndpoint(pattern)
	}
}

func isPrivate(host string) bool {
	_, err := egress.ParseHost(host, false)
	return err != nil
}

// isListening reports whether a setting such as --host or MCP_HOST may say where the server itself listens.
func isListening(prefix []string) bool {
	own := []string{"mcp", "fastmcp", "server", "http", "sse", "bind", "listen", "callback", "redirect"}
	return len(prefix) == 0 || slices.Contains(own, prefix[len(prefix)-1])
}

func portAmong(words []string) string {
	for _, protocol := range protocolPorts {
		if slices.ContainsFunc(strings.Fields(protocol.words), func(word string) bool { return slices.Contains(words, word) }) {
			return protocol.port
		}
	}
	return ""
}

// valueOf returns the value of a setting, in whichever case its name is written.
func (d *draft) valueOf(name string) string {
	for _, s := range d.settings {
		if strings.EqualFold(s.name, name) {
			return s.value
		}
	}
	return ""
}
