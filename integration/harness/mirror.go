package harness

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/renameio/v2"
)

const (
	mirrorHost = "mirror.example"
	// An index gains versions; the files that it lists never change.
	indexLifetime = 24 * time.Hour
)

// A mirror runs in the host stage. It passes GET /HOST/PATH on to this machine's npm and PyPI
// registries, and to the hosts where they keep their files. It is for installs, never for servers.
type mirror struct {
	cache   string
	origins sync.Map // of *url.URL, by host
}

func mirrorSocket() string { return filepath.Join(suite.Scratch, "mirror.sock") }

func startMirror(cache string) error {
	m := &mirror{cache: filepath.Join(cache, "mirror")}
	npm, errNPM := m.addRegistry(`(\S+)`, "npm", "config", "get", "registry")
	// `pip config` is silent about the built-in default; the help shows whichever applies.
	pypi, errPyPI := m.addRegistry(`(?s)--index-url <url>.*?\(default\s+(\S+)\)`, "python3", "-m", "pip", "download", "--help")
	suite.NPMMirror, suite.PyPIMirror = npm, pypi
	listener, err := net.Listen("unix", mirrorSocket())
	if err := errors.Join(errNPM, errPyPI, err, os.MkdirAll(m.cache, 0o700), os.Chmod(mirrorSocket(), 0o600)); err != nil {
		return fmt.Errorf("starting the package mirror: %w", err)
	}
	go func() { _ = http.Serve(listener, m) }()
	return giveToTester(mirrorSocket())
}

// addRegistry finds a registry in the output of a command, and returns its URL on the mirror.
func (m *mirror) addRegistry(pattern string, command ...string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "COLUMNS=1000")
	out, err := cmd.Output()
	match := regexp.MustCompile(pattern).FindSubmatch(out)
	if err != nil || match == nil {
		return "", errors.Join(fmt.Errorf("%s names no registry", cmd), err)
	}
	registry, err := url.Parse(string(match[1]))
	if err != nil {
		return "", err
	}
	m.origins.Store(registry.Host, registry)
	return "https://" + mirrorHost + "/" + registry.Host + strings.TrimSuffix(registry.Path, "/") + "/", nil
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host, path, _ := strings.Cut(strings.TrimPrefix(r.URL.RequestURI(), "/"), "/")
	known, ok := m.origins.Load(host)
	if r.Method != http.MethodGet || !ok {
		http.Error(w, "the mirror only gets packages", http.StatusMethodNotAllowed)
		return
	}
	origin := known.(*url.URL)
	accept := r.Header.Get("Accept")
	if strings.Contains(accept, "pypi.simple") {
		accept = "text/html" // the one form that every index offers
	}
	root := url.URL{Scheme: origin.Scheme, User: origin.User, Host: host}
	p, err := m.get(root.String()+"/"+path, accept)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	if p.isIndex() {
		p.body = m.relink(p.body, origin)
	}
	w.Header().Set("Content-Type", p.kind)
	w.Header().Set("Content-Length", fmt.Sprint(len(p.body)))
	w.WriteHeader(p.status)
	_, _ = w.Write(p.body)
}

// A page is a registry's answer.
type page struct {
	status int
	kind   string // the content type
	body   []byte
}

func (p page) isIndex() bool {
	return strings.Contains(p.kind, "json") || strings.Contains(p.kind, "html")
}

// get answers from the cache if it can. A cached file is the content type, a newline and the body.
func (m *mirror) get(address, accept string) (page, error) {
	file := filepath.Join(m.cache, fmt.Sprintf("%x", sha256.Sum256([]byte(address+" "+accept))))
	if p, ok := cached(file); ok {
		return p, nil
	}
	p, err := download(address, accept)
	if err != nil || p.status != http.StatusOK {
		return p, err
	}
	return p, renameio.WriteFile(file, append([]byte(p.kind+"\n"), p.body...), 0o600)
}

func cached(file string) (page, bool) {
	info, err := os.Stat(file)
	if err != nil {
		return page{}, false
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return page{}, false
	}
	kind, body, _ := bytes.Cut(data, []byte("\n"))
	p := page{status: http.StatusOK, kind: string(kind), body: body}
	stale := p.isIndex() && time.Since(info.ModTime()) >= indexLifetime
	return p, !stale
}

func download(address, accept string) (page, error) {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return page{}, err
	}
	request.Header.Set("Accept", accept)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return page{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return page{status: response.StatusCode, kind: response.Header.Get("Content-Type"), body: body}, err
}

// relink points an index's links to package files at the mirror, which then serves their hosts.
func (m *mirror) relink(index []byte, origin *url.URL) []byte {
	link := regexp.MustCompile(`("tarball": ?"|<a href=")((https?)://([^/"]+))?/`)
	return link.ReplaceAllFunc(index, func(found []byte) []byte {
		parts := link.FindSubmatch(found)
		to := origin
		if len(parts[2]) > 0 {
			to = &url.URL{Scheme: string(parts[3]), Host: string(parts[4])}
		}
		m.origins.LoadOrStore(to.Host, to)
		return fmt.Appendf(nil, "%shttps://%s/%s/", parts[1], mirrorHost, to.Host)
	})
}

// ServeMirror puts the mirror on the test network until the test ends.
func ServeMirror(t testing.TB) {
	Internet.Serve(t, mirrorHost, &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", mirrorHost },
		Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("unix", mirrorSocket())
		}},
	})
}

// UseMirror makes the mirror the user's registry, for npm and for uv.
func (u *User) UseMirror() {
	u.TrustCA()
	// A cafile in npm's global config would override the variables.
	u.Write(".npmrc", "registry="+suite.NPMMirror+"\ncafile="+u.Path("test-ca.pem")+"\naudit=false\nupdate-notifier=false\n")
	u.Setenv("UV_DEFAULT_INDEX", suite.PyPIMirror)
}
