package install

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/sandbox/egress"
	"corral/sandbox/hint"
)

// settings are what the user's package manager knows of the network.
type settings struct {
	registries  []*url.URL // without credentials
	credentials []credential
	cas         []byte
	proxy       string // for a user who set none in the environment
}

// A credential is an Authorization header, and the place that it is for.
type credential struct {
	root   url.URL
	header string
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// addRegistry returns a registry's URL as a sandbox may see it, and the header
// for any credential that it held.
func (s *settings) addRegistry(raw string) (registry *url.URL, header string, err error) {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		// It may hold a password, so it is not shown.
		return nil, "", hint.Errorf("a registry in the command or in your package manager's settings is not an http or https URL").
			Hint("correct it, and percent-encode any password in it")
	}
	if u.User != nil {
		password, _ := u.User.Password()
		header, u.User = basic(u.User.Username(), password), nil
	}
	s.registries = append(s.registries, u)
	return u, header, nil
}

// addCredential has header sent to what lies under path, on a registry's host.
func (s *settings) addCredential(registry *url.URL, path, header string) {
	if header != "" {
		root := url.URL{Scheme: registry.Scheme, Host: registry.Host, Path: strings.TrimSuffix(path, "/") + "/"}
		s.credentials = append(s.credentials, credential{root, header})
	}
}

// addCAs takes only the certificates from text, which may also hold a key.
func (s *settings) addCAs(text []byte) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if one := pem.EncodeToMemory(block); block.Type == "CERTIFICATE" && !bytes.Contains(s.cas, one) {
			s.cas = append(s.cas, one...)
		}
	}
}

// readCAs adds the named files, and those that the usual variables name.
func (j *job) readCAs(files ...string) {
	for _, variable := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		files = append(files, j.Getenv(variable))
	}
	for _, dir := range filepath.SplitList(j.Getenv("SSL_CERT_DIR")) {
		hashed, _ := filepath.Glob(filepath.Join(dir, "*.[0-9]")) // the names that OpenSSL looks for
		files = append(files, hashed...)
	}
	for _, file := range files {
		j.settings.addCAs(j.readSettings(file))
	}
}

// readSettings returns one of the user's files, which need not exist. A relative
// path is taken from HOME.
func (j *job) readSettings(path string) []byte {
	if path = j.Dirs.Expand(path); !filepath.IsAbs(path) {
		path = filepath.Join(j.Dirs.Home, path)
	}
	data, _ := os.ReadFile(path)
	return data
}

// rules opens the public web, for what scripts download, and the registries.
func (s *settings) rules(user egress.Rules, signedIn bool) (egress.Rules, error) {
	web, err := egress.ParseHost("*", false)
	if err != nil {
		return egress.Rules{}, err
	}
	rules := egress.Rules{
		Hosts: []egress.Host{web}, CAs: s.cas,
		HTTPSProxy: cmp.Or(user.HTTPSProxy, s.proxy), HTTPProxy: cmp.Or(user.HTTPProxy, s.proxy), NoProxy: user.NoProxy,
	}
	for _, registry := range s.registries {
		host, err := egress.ParseHost(endpoint(registry), true)
		if err != nil {
			return rules, fmt.Errorf("the registry's %w", err)
		}
		rules.Hosts = append(rules.Hosts, host)
		own := slices.DeleteFunc(slices.Clone(s.credentials), func(c credential) bool {
			return c.root.Scheme != registry.Scheme || endpoint(&c.root) != endpoint(registry)
		})
		if signedIn && len(own) > 0 {
			rules.Intercepts = append(rules.Intercepts, egress.Intercept{
				Host: host, Plain: registry.Scheme == "http",
				Request: func(req *http.Request) error { authorize(req, own); return nil },
				// A session cookie is as good as the credential that earned it.
				Response: func(resp *http.Response) error { resp.Header.Del("Set-Cookie"); return nil },
			})
		}
	}
	return rules, nil
}

func endpoint(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// authorize adds the narrowest credential that covers req, if req only reads.
func authorize(req *http.Request, credentials []credential) {
	// Servers differ in which of these climb out of a folder.
	climbs := strings.Contains(req.URL.Path, "/..") || strings.ContainsAny(req.URL.Path, `\%`)
	if climbs || req.Method != http.MethodGet && req.Method != http.MethodHead || req.Header.Get("Upgrade") != "" {
		return
	}
	var best credential
	for _, c := range credentials {
		if strings.HasPrefix(req.URL.Path, c.root.Path) && len(c.root.Path) > len(best.root.Path) {
			best = c
		}
	}
	if best.header == "" {
		return
	}
	req.Header.Set("Authorization", best.header)
	// Some servers let these turn a GET into a write.
	for _, name := range []string{"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override"} {
		req.Header.Del(name)
	}
}
