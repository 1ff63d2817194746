package profiles

import (
	"maps"
	"net"
	"net/netip"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"corral/sandbox/egress"
	"corral/sandbox/hint"
)

// OAuth says how to log in to a remote server. All of it is optional.
type OAuth struct {
	ClientID     string   `json:"client_id,omitempty"`     // registered beforehand, or the URL of a client metadata document
	ClientSecret string   `json:"client_secret,omitempty"` // may hold ${NAME}
	Scopes       []string `json:"scopes,omitempty"`
}

// IsRemote reports whether the server is a URL, and no command.
func (p Profile) IsRemote() bool { return p.URL != "" }

// Endpoint returns a remote server's URL, parsed. Any ${NAME} in its path or query is not filled in.
func (p Profile) Endpoint() *url.URL {
	endpoint, _ := url.Parse(p.URL) // checked when it was read
	return endpoint
}

// Origin returns the scheme, host and port of a remote server. The rest of a URL may hold a secret.
func (p Profile) Origin() string {
	endpoint := p.Endpoint()
	return endpoint.Scheme + "://" + endpoint.Host
}

// HeaderNames returns the names of the headers, sorted.
func (p Profile) HeaderNames() []string { return slices.Sorted(maps.Keys(p.Headers)) }

// LogsIn reports whether corral may log in to a remote server. It does not if the profile has an Authorization of its own.
func (p Profile) LogsIn() bool {
	return !slices.ContainsFunc(p.HeaderNames(), func(name string) bool { return strings.EqualFold(name, "Authorization") })
}

// CheckURL refuses what a profile cannot have as its url.
func CheckURL(s string) error {
	_, err := cleanURL(s)
	return err
}

// cleanURL keeps the spelling, by which an authorization server knows the resource.
// Its errors leave out the path and the query, which may hold a secret.
func cleanURL(s string) (string, error) {
	const example = `write it like "https://mcp.acme.com/mcp"`
	if before, _, hasVariable := strings.Cut(s, "${"); hasVariable {
		if _, rest, _ := strings.Cut(before, "://"); !strings.ContainsAny(rest, "/?") {
			return "", hint.Errorf("its host holds a variable, which would let the environment change what was approved").
				Hint("write the host out; only what follows its / or ? may hold ${NAME}")
		}
		if _, err := cleanTemplate(s); err != nil {
			return "", err
		}
	}
	if strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", hint.Errorf("it holds a space, or a character that is not printable ASCII").
			Hint("write a host in Punycode (xn--), and percent-encode the rest")
	}
	endpoint, err := url.Parse(s)
	if err != nil || endpoint.Hostname() == "" {
		return "", hint.Errorf("it is not a whole URL").Hint(example)
	}
	switch {
	case endpoint.Scheme != "https" && endpoint.Scheme != "http":
		return "", hint.Errorf("it starts with %q, and corral speaks only HTTP", endpoint.Scheme).Hint(example)
	case endpoint.User != nil:
		return "", hint.Errorf(`it has a login before "@"`).
			Hint(`take that out, and put Authorization = "Basic ${NAME}" in [headers]`)
	case strings.Contains(s, "#"):
		return "", hint.Errorf(`it holds "#", and no server is sent what follows that`).Hint("remove it, or write it as %%23")
	case endpoint.Scheme == "http" && !isLoopbackName(endpoint.Hostname()):
		return "", hint.Errorf("anyone on the way to %q could read and change what is sent by http", endpoint.Host).
			Hint("use https; http is only for localhost")
	}
	if _, err := hostOf(endpoint); err != nil {
		return "", hint.Errorf("%q is not one host and port that corral can dial", endpoint.Host).Hint(example)
	}
	return s, nil
}

// OnLoopback reports whether a remote server's URL names this machine.
func (p Profile) OnLoopback() bool { return isLoopbackName(p.Endpoint().Hostname()) }

func isLoopbackName(name string) bool {
	address, err := netip.ParseAddr(name)
	if err != nil {
		return strings.EqualFold(name, "localhost")
	}
	return address.IsLoopback()
}

func hostOf(endpoint *url.URL) (egress.Host, error) {
	if strings.Contains(endpoint.Hostname(), "*") {
		return egress.Host{}, hint.Errorf("it is a pattern").Hint("name one host")
	}
	port := endpoint.Port()
	switch {
	case port != "":
	case endpoint.Scheme == "http":
		port = "80"
	default:
		port = "443"
	}
	return egress.ParseHost(net.JoinHostPort(endpoint.Hostname(), port), true)
}

// transportHeaders say where a request goes, how it is framed, or which session it belongs to. corral sets them.
var transportHeaders = [...]string{
	"Host", "Connection", "Content-Length", "Transfer-Encoding", "Upgrade", "Te", "Trailer", "Accept-Encoding",
	"Last-Event-Id", "Mcp-Session-Id",
}

type headers struct{ to *map[string]string }

func (v headers) read(raw any) error {
	const wrongType = typeError("a table of strings")
	written := map[string]string{}
	return readNamed(raw, v.to, wrongType, func(name string, item any) (string, error) {
		canonical := textproto.CanonicalMIMEHeaderKey(name)
		if !madeOf(name, letters+digits+"-_.", "") || slices.Contains(transportHeaders[:], canonical) {
			return "", hint.Errorf("%q is not a header that a profile can set", name).
				Hint(`write a name alone, as in X-Api-Key = "${NAME}"; corral sets those of the transport itself`)
		}
		if other, twice := written[canonical]; twice {
			return "", hint.Errorf("%q and %q are the same header", other, name).Hint("keep one")
		}
		written[canonical] = name
		s, ok := item.(string)
		if !ok {
			return "", wrongType
		}
		return cleanTemplate(s)
	})
}

func (v headers) format() string { return "" }

func (v headers) tables(key string) string {
	if len(*v.to) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString("\n[" + key + "]\n")
	for _, name := range slices.Sorted(maps.Keys(*v.to)) {
		b.WriteString(quote(name) + " = " + quote((*v.to)[name]) + "\n")
	}
	return b.String()
}

// cleanTemplate checks a value that may hold ${NAME}. The value stays out of the message: it may be a secret.
func cleanTemplate(s string) (string, error) {
	if strings.ContainsFunc(s, unicode.IsControl) {
		return "", hint.Errorf("the value holds a line break or another control character").Hint("remove it")
	}
	if _, err := expandOne(s, func(string) (string, bool) { return "", true }); err != nil {
		return "", hint.Errorf("the value has a malformed variable").Hint("write ${NAME}, or $${ for a literal ${")
	}
	return s, nil
}

func cleanScope(s string) (string, error) {
	isForbidden := func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\\' }
	if s == "" || strings.ContainsFunc(s, isForbidden) {
		return "", hint.Errorf("%q is not one scope", s).Hint(`list them like ["read", "write"]`)
	}
	return cleanLiteral(s)
}

// remoteKeys are the keys and tables that only a URL has, and sharedKeys those that a command has too.
// Any other describes a process or its sandbox.
var (
	remoteKeys = [...]string{"url", "headers", "oauth"}
	sharedKeys = [...]string{
		"owner", "review_by", "zone", "start", "ask", "never", "network.allow_private", "secrets", "tools", "flows", "client",
		"limits.call_timeout", "limits.calls_per_minute", "limits.idle", "log.results",
	}
)

func isAmong(key string, list []string) bool {
	table, _, _ := strings.Cut(key, ".")
	return slices.Contains(list, key) || slices.Contains(list, table)
}

// appliesToRemote reports whether a dotted key means anything in a profile with a url.
func appliesToRemote(key string) bool {
	return isAmong(key, remoteKeys[:]) || isAmong(key, sharedKeys[:])
}

// checkKind refuses each key that means nothing for the kind of server that the profile has.
func (d *decoder) checkKind(p Profile) error {
	for _, f := range d.fields {
		entry, written := d.seen[f.key()]
		switch {
		case !written:
		case !p.IsRemote() && isAmong(f.key(), remoteKeys[:]):
			return d.errorf(d.line(entry), "%s is for a server with a url, and this profile has none", f.key()).
				Hint("remove it, or put url in place of command")
		case p.IsRemote() && f.key() == "command":
			return d.errorf(d.line(entry), "there is both a command and a url").Hint("keep one")
		case p.IsRemote() && !appliesToRemote(f.key()):
			return d.errorf(d.line(entry), "%s means nothing for a url: the server does not run in corral's sandbox", f.key()).
				Hint("remove it; a url is sent only the client's messages and [headers]")
		}
	}
	return nil
}

// checkRemote applies the rules that tie a URL's keys together.
func (d *decoder) checkRemote(p Profile) error {
	describesLogin := p.OAuth.ClientID != "" || len(p.OAuth.Scopes) > 0
	if describesLogin && !p.LogsIn() {
		return d.errorf(d.line(d.seen["oauth"]), "[oauth] is for a login, whose token would replace the Authorization in [headers]").
			Hint("keep one of the two")
	}
	if p.OAuth.ClientSecret != "" && p.OAuth.ClientID == "" {
		return d.errorf(d.line(d.seen["oauth.client_secret"]), "oauth.client_secret has no client_id").
			Hint("add the client_id that it was issued with")
	}
	return nil
}

// checkRemoteSecret applies the rules for a secret that is only the source of a ${NAME}.
func (p Profile) checkRemoteSecret(name string) error {
	secret := p.Secrets[name]
	own, _ := hostOf(p.Endpoint()) // checked when it was read
	coversOwn := slices.ContainsFunc(secret.Targets(), func(h egress.Host) bool { return h.Covers(own) })
	switch {
	case secret.Header != "", secret.Query != "", secret.Methods != nil:
		return hint.Errorf("the secret %s has header, query or methods, which mean nothing for a url", name).
			Hint(`keep its file or command, and use it in [headers], as in Authorization = "Bearer ${%s}"`, name)
	case len(secret.Hosts) > 0 && !coversOwn:
		return hint.Errorf("the hosts of the secret %s leave out %s, to which it would be sent", name, own).
			Hint("remove hosts: a header goes to the url's origin alone")
	case !slices.Contains(p.Variables(), name):
		return hint.Errorf("nothing uses the secret %s", name).
			Hint(`use it in [headers], as in Authorization = "Bearer ${%s}"`, name)
	}
	return nil
}
