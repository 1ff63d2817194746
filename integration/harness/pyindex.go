package harness

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// A PythonIndex is a Python registry on a private address. It lists its files in JSON, with their dates.
type PythonIndex struct {
	URL string // of its listings

	t        testing.TB
	mu       sync.Mutex
	pages    map[string][]byte
	listings map[string][]listedFile
}

// A PythonRelease is one version of a server whose module and program have the package's name.
type PythonRelease struct {
	Name, Version  string
	Age            time.Duration
	Undated        bool
	Yanked         string   // the reason
	Requires       []string // its dependencies
	RequiresPython string
	Build          string // a shell script; with one, the release is a source distribution whose build runs it
	Code           string // in place of the server's
}

type listedFile struct {
	Filename       string            `json:"filename"`
	URL            string            `json:"url"`
	Hashes         map[string]string `json:"hashes"`
	UploadTime     string            `json:"upload-time,omitempty"`
	Yanked         string            `json:"yanked,omitempty"`
	RequiresPython string            `json:"requires-python,omitempty"`
}

var pythonIndexCount atomic.Int32

// NewPythonIndex starts an empty index.
func NewPythonIndex(t testing.TB) *PythonIndex {
	host := fmt.Sprintf("index%d.corp.example", pythonIndexCount.Add(1))
	index := &PythonIndex{
		URL: "https://" + host + "/simple",
		t:   t, pages: map[string][]byte{}, listings: map[string][]listedFile{},
	}
	Internet.ServePrivate(t, host, index)
	return index
}

func (x *PythonIndex) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	x.mu.Lock()
	page, found := x.pages[req.URL.Path]
	x.mu.Unlock()
	if !found {
		http.NotFound(w, req)
		return
	}
	if strings.HasPrefix(req.URL.Path, "/simple/") {
		w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
	}
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(page)
}

// Publish adds releases.
func (x *PythonIndex) Publish(releases ...PythonRelease) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, r := range releases {
		name, data := r.File(x.t)
		sum := fmt.Sprintf("%x", sha256.Sum256(data))
		file := listedFile{
			Filename: name, URL: "/files/" + name, Hashes: map[string]string{"sha256": sum},
			Yanked: r.Yanked, RequiresPython: r.RequiresPython,
		}
		if !r.Undated {
			file.UploadTime = time.Now().Add(-r.Age).UTC().Format(time.RFC3339)
		}
		x.listings[r.Name] = append(x.listings[r.Name], file)
		files, err := json.Marshal(x.listings[r.Name])
		NoError(x.t, err)
		x.pages[file.URL] = data
		x.pages["/simple/"+r.Name+"/"] = fmt.Appendf(nil, `{"meta":{"api-version":"1.1"},"name":%q,"files":%s}`, r.Name, files)
	}
}

// File returns the release's wheel or source distribution.
func (r PythonRelease) File(t testing.TB) (name string, data []byte) {
	stem := r.Name + "-" + r.Version
	if r.Build == "" {
		return stem + "-py3-none-any.whl", r.wheelFiles(t).Zip(t)
	}
	files := Sources{
		stem + "/pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
		stem + "/backend.py":     PackageSource(t, "backend.py"),
		stem + "/build.sh":       r.Build,
	}
	for file, text := range r.wheelFiles(t) {
		files[stem+"/wheel/"+file] = text
	}
	return stem + ".zip", files.Zip(t)
}

func (r PythonRelease) wheelFiles(t testing.TB) Sources {
	metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", r.Name, r.Version)
	for _, requirement := range r.Requires {
		metadata += "Requires-Dist: " + requirement + "\n"
	}
	if r.RequiresPython != "" {
		metadata += "Requires-Python: " + r.RequiresPython + "\n"
	}
	if r.Code == "" {
		r.Code = PackageSource(t, "server.py")
	}
	info := r.Name + "-" + r.Version + ".dist-info/"
	files := Sources{
		r.Name + ".py":            r.Code,
		info + "METADATA":         metadata,
		info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "entry_points.txt": fmt.Sprintf("[console_scripts]\n%s = %[1]s:main\n", r.Name),
	}
	record := info + "RECORD,,\n"
	for file := range files {
		record += file + ",,\n"
	}
	files[info+"RECORD"] = record
	return files
}
