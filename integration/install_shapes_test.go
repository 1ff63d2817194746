package integration

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"corral/integration/harness"
)

// A shape is where a registry keeps its listings, and where their files.
type shape struct{ listings, files string }

var (
	gitLabNPM    = shape{"/api/v4/packages/npm/", "/api/v4/projects/7/packages/npm/mock/-/"}
	gitLabPython = shape{"/api/v4/groups/3/-/packages/pypi/simple/", "/api/v4/projects/7/packages/pypi/files/5e/"}
	azureNPM     = shape{"/org/app/_packaging/feed/npm/registry/", "/org/5e23/_packaging/56fc/npm/registry/mock/-/"}
	azurePython  = shape{"/org/app/_packaging/feed/pypi/simple/", "/org/5e23/_packaging/56fc/pypi/download/mock/1.0.0/"}
)

// A forge is a host on which one login opens everything. It redirects a package's file to blob storage on another host.
type forge struct {
	shopper
	shape
	host string

	mu      sync.Mutex
	file    string // the package's
	data    []byte
	signed  []string // the paths that were asked for with the login
	leaked  bool     // the storage got a credential
	listing string
}

const forgePassword = "forge-token-4711"

// newForge sets a user's package manager to a forge. The user trusts no CA of the mocks yet.
func newForge(t *testing.T, m packageManager, at shape, host string) *forge {
	f := &forge{shopper: shopper{User: harness.NewUser(t), manager: m}, shape: at, host: host}
	harness.Internet.Serve(t, host, f)
	harness.Internet.Serve(t, "blobs."+host, http.HandlerFunc(f.serveBlob))
	f.Setenv("PATH", f.Mkdir("bin")+":"+harness.Path())
	address := "https://ada:" + forgePassword + "@" + host + at.listings
	switch m {
	case withNPM:
		login := base64.StdEncoding.EncodeToString([]byte("ada:" + forgePassword))
		f.Write(".npmrc", fmt.Sprintf("registry=https://%s\n//%[1]s:_auth=%s\n", host+at.listings, login))
	case withUV:
		harness.NoError(t, os.Symlink(harness.Fixture(t, "uv", "venv/bin/uv"), f.Path("bin/uv")))
		f.Setenv("UV_DEFAULT_INDEX", address)
	case withPip:
		f.Setenv("PIP_INDEX_URL", address)
	}
	f.want("")
	return f
}

// offer publishes "mock" 1.0.0. The script runs when it is installed; with none, a Python package is a wheel.
func (f *forge) offer(script string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.manager == withNPM {
		const manifest = `"name":"mock","version":"1.0.0","bin":{"mock":"server.js"},"scripts":{"postinstall":"sh build.sh >found"}`
		files := sources{"package.json": "{" + manifest + "}", "server.js": harness.PackageSource(f.T, "server.js"), "build.sh": script}
		f.file = f.files + "mock-1.0.0.tgz"
		f.data = files.Tarball(f.T, "package")
		sum := sha512.Sum512(f.data)
		dist := fmt.Sprintf(`{"tarball":"https://%s","integrity":"sha512-%s"}`, f.host+f.file, base64.StdEncoding.EncodeToString(sum[:]))
		f.listing = fmt.Sprintf(`{"name":"mock","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{%s,"dist":%s}}}`, manifest, dist)
		return
	}
	f.file = f.files + "mock-1.0.0-py3-none-any.whl"
	f.data = wheelOf(f.T, "mock", "1.0.0").Zip(f.T)
	if script != "" {
		f.file = f.files + "mock-1.0.0.tar.gz"
		f.data = sdistOf(f.T, "mock", "1.0.0", script).Tarball(f.T, "mock-1.0.0")
	}
	const page = `<!DOCTYPE html><html><body><a href="https://%s#sha256=%x">%s</a></body></html>`
	f.listing = fmt.Sprintf(page, f.host+f.file, sha256.Sum256(f.data), path.Base(f.file))
}

func (f *forge) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, password, _ := req.BasicAuth(); password != forgePassword {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	f.signed = append(f.signed, req.URL.Path)
	switch strings.TrimSuffix(req.URL.Path, "/") {
	case f.listings + "mock":
		fmt.Fprint(w, f.listing)
	case f.file:
		http.Redirect(w, req, "https://blobs."+f.host+"/b/5e23?sig=1", http.StatusSeeOther)
	default:
		http.NotFound(w, req)
	}
}

func (f *forge) serveBlob(w http.ResponseWriter, req *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.leaked = f.leaked || req.Header.Get("Authorization") != ""
	_, _ = w.Write(f.data)
}

// found returns what the package's script printed.
func (f *forge) found() string {
	paths := slices.Concat(f.installed("files/node_modules/mock/found"), f.installed("files/lib/*/site-packages/found"))
	harness.Same(f.T, len(paths), 1)
	text, err := os.ReadFile(paths[0])
	harness.NoError(f.T, err)
	return string(text)
}

// checkLogin fails if the login went anywhere but to the registry's own folder and the package's file.
func (f *forge) checkLogin() {
	f.mu.Lock()
	defer f.mu.Unlock()
	harness.Same(f.T, f.leaked, false)
	harness.Same(f.T, slices.Contains(f.signed, f.file), true)
	for _, asked := range f.signed {
		if asked != f.file && !strings.HasPrefix(asked, strings.TrimSuffix(f.listings, "simple/")) {
			f.T.Errorf("%s carried the login", asked)
		}
	}
}

func TestInstallFromAzuresShape(t *testing.T) {
	withEachManager(t, func(t *testing.T, m packageManager) {
		at := azurePython
		if m == withNPM {
			at = azureNPM
		}
		f := newForge(t, m, at, string(m)+".azure.example")
		f.TrustCA()
		f.offer("")
		runtime := f.ownRuntime()
		f.Approve("mock")
		if m == withNPM { // whose mend reads no listing
			harness.NoError(t, os.RemoveAll(runtime))
			f.says(false, "run mock", "corral approve mock")
			f.Approve("mock")
		}
		f.reports("1.0.0")
		f.checkLogin()
	})
}

func TestInstallFromGitLabsShape(t *testing.T) {
	withEachManager(t, func(t *testing.T, m packageManager) {
		at := gitLabPython
		if m == withNPM {
			at = gitLabNPM
		}
		f := newForge(t, m, at, string(m)+".gitlab.example")
		f.TrustCA()
		others := []string{"/api/v4/user", "/api/v4/projects/7/repository/archive.tar.gz", at.files + "other-1.0.0.tar.gz"}
		script := "env\n"
		for _, other := range others {
			script += `curl -s -o /dev/null -w 'answered %{http_code}\n' https://` + f.host + other + "\n"
		}
		f.offer(script)
		f.Approve("mock")
		f.reports("1.0.0")
		f.checkLogin()
		harness.Holds(t, f.found(), "HOME=", strings.Repeat("answered 401\n", len(others)))
		harness.Lacks(t, f.found(), forgePassword)
	})
}

func TestAnEntrysDownloadSwitchReachesItsInstall(t *testing.T) {
	t.Parallel()
	f := newForge(t, withNPM, gitLabNPM, "switch.gitlab.example")
	f.TrustCA()
	f.offer("env")
	harness.NoError(t, os.Remove(f.Path(".config/corral/profiles/mock.toml")))
	config := f.Write(".cursor/mcp.json", `{"mcpServers":{"mock":{"command":"npx","args":["-y","mock"],
		"env":{"PUPPETEER_SKIP_DOWNLOAD":"true","COLOUR":"mauve"}}}}`)
	f.MustRun("corral", "wrap", config, "--yes")
	harness.Holds(t, f.found(), "PUPPETEER_SKIP_DOWNLOAD=true\n")
	harness.Lacks(t, f.found(), "mauve")
}
