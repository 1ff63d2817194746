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
	{"kafka", "9092"},
}

// addNamedHosts allows the hosts that the entry gives without a URL, as in DB_HOST and DB_PORT.
func (d *draft) addNamedHosts() {
	if d.Known {
		return // its entry lists the settings that name a host
	}
	hostSetting := regexp.MustCompile(`(?i)^(.*?)(?:(hosts?|hostname|domain|endpoints?)|servers?|brokers?|nodes|addr|address|url|uri)$`)
	for _, s := range d.settings {
		name := hostSetting.FindStringSubmatch(s.name)
		if name == nil {
			continue
		}
		prefix := name[1]
		// A name such as MCP_SERVER may hold any word, so a port or a protocol has to show that this is a host.
		namesHost := name[2] != "" || portAmong(WordsOf(prefix)) != ""
		for _, a := range addressesIn(s.value) {
			port := cmp.Or(a.port, d.valueOf(prefix+"port"))
			isRemote := port != "" && !isListening(WordsOf(prefix))
			if namesHost || isRemote {
				d.addNamedHost(prefix, a.host, port)
			}
		}
	}
}

// An address is a host in lower case, and its port or "".
type address struct{ host, port string }

// addressesIn reads "host", "host:port", SQL Server's "host,port" or a list of those. Any other value has none.
func addressesIn(value string) (list []address) {
	first := regexp.MustCompile(`^([a-z0-9.-]+)(?:[:,](\d+))?(?:, *|$)`)
	for rest := strings.ToLower(value); rest != ""; {
		found := first.FindStringSubmatch(rest)
		if found == nil {
			return nil
		}
		list = append(list, address{host: found[1], port: found[2]})
		rest = rest[len(found[0]):]
	}
	return list
}

func (d *draft) addNamedHost(prefix, host, port string) {
	words := WordsOf(prefix)
	usualPort := cmp.Or(portAmong(words), portAmong(WordsOf(d.server.Package)))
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
	d.allowService(host, port)
}

// allowService allows one host and port, also if the address behind them is private.
func (d *draft) allowService(host, port string) {
	pattern := strings.TrimSuffix(net.JoinHostPort(host, port), ":443")
	isSingle := !strings.Contains(host, "*") && !strings.ContainsAny(port, "*-")
	if _, err := egress.ParseHost(pattern, true); err == nil && isSingle {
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
