package catalog

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// connectionForms are the connection strings that are no URL and have the host at a fixed place.
// Each captures the host and the port. The password reaches to the last "@", so no part of it is taken for a host.
var connectionForms = [...]string{
	`^[\w.-]*(?::.*)?@tcp\(([\w.-]+):(\d+)\)/[^@]*$`, // Go's MySQL driver: user:password@tcp(host:3306)/db
	`^[\w:]+/.*@(?://)?([\w.-]+):(\d+)/[\w.]+$`,      // Oracle: user/password@host:1521/service
}

// addConnections allows the host of each connection string that is no URL. Many servers connect
// as they start, when nobody can be asked.
func (d *draft) addConnections() {
	if d.Known {
		return // its entry lists the settings that name a host
	}
	for _, s := range d.settings {
		if host, port := d.connectionIn(s.value); host != "" && port != "" {
			d.allowService(strings.ToLower(host), port)
		}
	}
}

func (d *draft) connectionIn(value string) (host, port string) {
	isGoMySQL := strings.Contains(value, "@tcp(") // whose password may begin with "//"
	if regexp.MustCompile(urlStart).MatchString(value) && !isGoMySQL {
		return "", ""
	}
	for _, form := range connectionForms {
		if found := regexp.MustCompile(form).FindStringSubmatch(value); found != nil {
			return found[1], found[2]
		}
	}
	// libpq: host=db port=5432 password='a b'
	if keys := keywordsIn(value, `^\s*(\w+)\s*=\s*('(?:\\.|[^'\\])*'|[^\s';]*)(?:\s+|$)`); keys["dbname"]+keys["user"] != "" {
		return strings.Trim(keys["host"], "'"), cmp.Or(strings.Trim(keys["port"], "'"), defaultPort("postgres"))
	}
	// ADO.NET and ODBC: Server=tcp:db,1433;Password={a;b}
	keys := keywordsIn(value, `^\s*([\w ]+?)\s*=\s*(\{(?:\}\}|[^}])*\}|"[^"]*"|'[^']*'|[^;{"']*)\s*(?:;|$)`)
	if len(keys) < 2 {
		return "", ""
	}
	server := cmp.Or(keys["server"], keys["data source"], keys["host"])
	found := regexp.MustCompile(`^(?:tcp:)?([\w.-]+)(?:[,:] ?(\d+))?$`).FindStringSubmatch(server)
	if found == nil || regexp.MustCompile(databaseExtension).MatchString(server) {
		return "", ""
	}
	driver := strings.ReplaceAll(strings.ToLower(keys["driver"]), "sql server", "sqlserver")
	return found[1], cmp.Or(found[2], keys["port"], portAmong(WordsOf(driver)), portAmong(WordsOf(d.server.Package)))
}

// keywordsIn returns the values by their keys in lower case, or nil unless the whole text consists of such pairs.
func keywordsIn(text, pairPattern string) map[string]string {
	pair := regexp.MustCompile(pairPattern)
	keys := map[string]string{}
	for strings.TrimSpace(text) != "" {
		found := pair.FindStringSubmatch(text)
		if found == nil {
			return nil
		}
		keys[strings.ToLower(found[1])] = strings.TrimSpace(found[2])
		text = text[len(found[0]):]
	}
	return keys
}

// socketIn returns the Unix socket that a URL names in place of a host, or "". Any other file is none.
func socketIn(u *url.URL) string {
	path := cmp.Or(u.Query().Get("unix_socket"), u.Query().Get("socket"), u.Query().Get("socketPath"))
	if strings.HasSuffix(u.Scheme, "unix") { // as in unix:///run/redis.sock
		path = u.Path
	}
	info, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) || info.Mode()&os.ModeSocket == 0 {
		return ""
	}
	return filepath.Clean(path)
}

const urlStart = `^\s*[A-Za-z][\w+.:-]*://`

// singleURLs returns a URL for each host that a value names, in the form that url.Parse reads.
func singleURLs(value string) (urls []string) {
	// http://a:9200,http://b:9200
	parts := strings.Split(value, ",")
	isNoURL := func(part string) bool { return !regexp.MustCompile(urlStart).MatchString(part) }
	if !slices.ContainsFunc(parts, isNoURL) && len(parts) > 1 {
		for _, part := range parts {
			urls = append(urls, strings.TrimSpace(part))
		}
		return urls
	}
	// jdbc:sqlserver://db:1433;databaseName=farm
	if found := regexp.MustCompile(`^((?:jdbc:)?sqlserver://[\w.-]+(?::\d+)?);[\w ]+=`).FindStringSubmatch(value); found != nil {
		return []string{found[1]}
	}
	// mongodb://user:password@a:27017,b:27017/farm
	members := regexp.MustCompile(`^([\w+:]+://(?:[^/?#]*@)?)([^/?#@]+,[^/?#@]+)([/?].*)?$`).FindStringSubmatch(value)
	if members == nil {
		return []string{value}
	}
	for member := range strings.SplitSeq(members[2], ",") {
		urls = append(urls, members[1]+member+members[3])
	}
	return urls
}
