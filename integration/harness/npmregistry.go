package harness

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"path"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// An NPMRelease is one version of a server whose tool "report" tells its version.
type NPMRelease struct {
	Name, Version string
	Age           time.Duration // zero for a release with no date
	Publisher     string
	Deprecated    string
	Postinstall   string
	Tag           string // "latest" unless given
	Dependencies  map[string]string
	Optional      map[string]string
	Files         map[string]string // besides package.json and server.js
}

// An NPMRegistry serves releases on a private address of the test network.
type NPMRegistry struct {
	URL string

	t        testing.TB
	mu       sync.Mutex
	listings map[string]*npmListing
	pages    map[string][]byte
}

type npmListing struct {
	Name     string                    `json:"name"`
	Tags     map[string]string         `json:"dist-tags"`
	Time     map[string]time.Time      `json:"time,omitempty"`
	Versions map[string]map[string]any `json:"versions"`
}

var npmRegistryCount atomic.Int32

// NewNPMRegistry serves an empty registry until the test ends.
func NewNPMRegistry(t testing.TB) *NPMRegistry {
	host := fmt.Sprintf("npm%d.corp.example", npmRegistryCount.Add(1))
	r := &NPMRegistry{URL: "https://" + host + "/", t: t, listings: map[string]*npmListing{}, pages: map[string][]byte{}}
	Internet.ServePrivate(t, host, r)
	return r
}

func (r *NPMRegistry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	page, found := r.pages[req.URL.Path[1:]]
	r.mu.Unlock()
	if !found {
		http.NotFound(w, req)
		return
	}
	_, _ = w.Write(page)
}

// Publish adds a release, and returns the URL of its tarball.
func (r *NPMRegistry) Publish(release NPMRelease) string {
	manifest := release.manifest()
	files := Sources{"package.json": ToJSON(manifest), "server.js": PackageSource(r.t, "server.js")}
	maps.Copy(files, release.Files)
	data := files.Tarball(r.t, "package")
	sum := sha512.Sum512(data)
	file := fmt.Sprintf("%s/-/%s-%s.tgz", release.Name, path.Base(release.Name), release.Version)
	manifest["dist"] = map[string]string{"tarball": r.URL + file, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}

	r.mu.Lock()
	defer r.mu.Unlock()
	listing := r.listings[release.Name]
	if listing == nil {
		listing = &npmListing{release.Name, map[string]string{}, map[string]time.Time{}, map[string]map[string]any{}}
		r.listings[release.Name] = listing
	}
	if release.Tag == "" {
		release.Tag = "latest"
	}
	listing.Tags[release.Tag] = release.Version
	listing.Versions[release.Version] = manifest
	if release.Age != 0 {
		listing.Time[release.Version] = time.Now().Add(-release.Age).UTC().Truncate(time.Millisecond)
	}
	r.pages[file] = data
	r.pages[release.Name] = []byte(ToJSON(listing))
	return r.URL + file
}

func (r NPMRelease) manifest() map[string]any {
	manifest := map[string]any{"name": r.Name, "version": r.Version, "bin": map[string]string{path.Base(r.Name): "server.js"}}
	if r.Publisher != "" {
		manifest["_npmUser"] = map[string]string{"name": r.Publisher}
	}
	if r.Deprecated != "" {
		manifest["deprecated"] = r.Deprecated
	}
	if r.Postinstall != "" {
		manifest["scripts"] = map[string]string{"postinstall": r.Postinstall}
	}
	if r.Dependencies != nil {
		manifest["dependencies"] = r.Dependencies
	}
	if r.Optional != nil {
		manifest["optionalDependencies"] = r.Optional
	}
	return manifest
}

// UseNPMRegistry makes it the user's registry. Settings are more lines of their .npmrc.
func (u *User) UseNPMRegistry(r *NPMRegistry, settings string) {
	u.Write(".npmrc", "registry="+r.URL+"\ncafile="+u.Write("ca.pem", Internet.CAPEM())+"\n"+settings+"\n")
}
