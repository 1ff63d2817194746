package integration

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"corral/integration/harness"
)

// A mockRegistry is an npm registry under /npm/ and a Python index under /py/, on a private address.
type mockRegistry struct {
	t    testing.TB
	host string
	// authorization, if set, is what every request under those two paths must carry.
	authorization string
	down          atomic.Bool
	stalled       chan struct{} // gets a value when a file named *stall* is asked for, which never comes

	mu       sync.Mutex
	pages    map[string][]byte
	versions map[string][]string // each package's entries in its listing
	signed   []string            // the requests that carried a credential
}

var registryCount atomic.Int32

func newMockRegistry(t testing.TB, authorization string) *mockRegistry {
	r := &mockRegistry{
		t: t, host: fmt.Sprintf("registry%d.corp.example", registryCount.Add(1)), authorization: authorization,
		stalled: make(chan struct{}, 1), pages: map[string][]byte{}, versions: map[string][]string{},
	}
	harness.Internet.ServePrivate(t, r.host, r)
	return r
}

func (r *mockRegistry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	page, found := r.pages[req.URL.Path]
	if req.Header.Get("Authorization") != "" {
		r.signed = append(r.signed, req.Method+" "+req.URL.Path)
	}
	r.mu.Unlock()
	switch {
	case r.down.Load():
		panic(http.ErrAbortHandler)
	case req.Header.Get("Authorization") != r.authorization:
		w.WriteHeader(http.StatusUnauthorized)
	case !found:
		http.NotFound(w, req)
	case strings.Contains(req.URL.Path, "stall"):
		select {
		case r.stalled <- struct{}{}:
		default:
		}
		<-req.Context().Done()
	default:
		w.Header().Set("Cache-Control", "no-store")
		_, _ = w.Write(page)
	}
}

func (r *mockRegistry) put(path string, page []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pages[path] = page
}

// list adds an entry to a package's listing, and returns them all.
func (r *mockRegistry) list(name, entry string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.versions[name] = append(r.versions[name], entry)
	return r.versions[name]
}

type sources = harness.Sources

// publishNPM publishes a server as the latest version, and returns the path of
// its tarball. Fields are more of its package.json, each with a comma after it.
func (r *mockRegistry) publishNPM(name, version, fields string, more sources) string {
	manifest := fmt.Sprintf(`%s"name":%q,"version":%q,"bin":{"%s-bin":"server.js"}`, fields, name, version, path.Base(name))
	files := sources{"package.json": "{" + manifest + "}", "server.js": harness.PackageSource(r.t, "server.js")}
	maps.Copy(files, more)
	data, file := files.Tarball(r.t, "package"), fmt.Sprintf("/npm/%s/-/%s.tgz", name, version)
	sum := sha512.Sum512(data)
	versions := r.list("npm "+name, fmt.Sprintf(`%q:{%s,"_npmUser":{"name":"ada"},"dist":{"tarball":"https://%s%s","integrity":"sha512-%s"}}`,
		version, manifest, r.host, file, base64.StdEncoding.EncodeToString(sum[:])))
	r.put(file, data)
	r.put("/npm/"+name, fmt.Appendf(nil, `{"name":%q,"dist-tags":{"latest":%q},"versions":{%s}}`, name, version, strings.Join(versions, ",")))
	return file
}

// wheelOf returns a server's files. Its module and its program have the package's name.
func wheelOf(t testing.TB, name, version string) sources {
	info := name + "-" + version + ".dist-info/"
	files := sources{
		name + ".py":              harness.PackageSource(t, "server.py"),
		info + "METADATA":         fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\nAuthor: a mere claim\n", name, version),
		info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "entry_points.txt": fmt.Sprintf("[console_scripts]\n%s = %[1]s:main\n%[1]s-other = %[1]s:main\n", name),
	}
	record := info + "RECORD,,\n"
	for file := range files {
		record += file + ",,\n"
	}
	files[info+"RECORD"] = record
	return files
}

// publishPython adds a file to a package, and returns its path.
func (r *mockRegistry) publishPython(name, version, suffix string, data []byte) string {
	file, sum := "/py/files/"+name+"-"+version+suffix, sha256.Sum256(data)
	links := r.list("py "+name, fmt.Sprintf(`<a href="%s#sha256=%x">%s</a>`, file, sum, path.Base(file)))
	r.put(file, data)
	r.put("/py/simple/"+name+"/", []byte("<!DOCTYPE html><html><body>"+strings.Join(links, "\n")+"</body></html>"))
	if r.authorization == "" {
		r.put("/py/pypi/"+name+"/"+version+"/json", fmt.Appendf(nil, `{"urls":[{"digests":{"sha256":"%x"}}],"ownership":{"roles":[{"user":"ada"}]}}`, sum))
	}
	return file
}

func (r *mockRegistry) publishWheel(name, version string) string {
	return r.publishPython(name, version, "-py3-none-any.whl", wheelOf(r.t, name, version).Zip(r.t))
}

// sdistOf returns a server whose build runs a shell script, and keeps its output as a file of the package.
func sdistOf(t testing.TB, name, version, script string) sources {
	files := sources{
		"pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = \"backend\"\nbackend-path = [\".\"]\n",
		"backend.py":     harness.PackageSource(t, "backend.py"),
		"build.sh":       script,
	}
	for file, text := range wheelOf(t, name, version) {
		files["wheel/"+file] = text
	}
	return files
}
