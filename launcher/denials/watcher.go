package denials

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"corral/launcher/access"
	"corral/sandbox"
)

const (
	maxFolders = 64   // of the private home
	maxNames   = 1000 // in one of them
	// tick is the most by which a folder's change time may lag.
	tick = 20 * time.Millisecond
)

// A watcher finds strays: the new visible names in the private home, which the
// user would look for in their own. It looks at change times when asked, and
// costs nothing in between.
type watcher struct {
	home, privateHome string
	mounted           map[string]bool // what the sandbox itself puts in the home
	shared            bool            // other instances mount other projects in the same home
	folders           []*folder
}

type folder struct {
	path    string // inside the sandbox
	known   map[string]bool
	changed time.Time // its change time when last read, if that could be trusted
}

// A novelty is a new path in the sandbox, and where it really is.
type novelty struct{ path, real string }

func newWatcher(reach *access.Reach, privateHome string, above map[string]bool) *watcher {
	w := &watcher{home: reach.Home, privateHome: privateHome, mounted: map[string]bool{}, shared: reach.Workspace != ""}
	w.watch(w.home)
	for _, link := range reach.Links {
		for path := link.Path; sandbox.Within(path, w.home); path = filepath.Dir(path) {
			w.mounted[path] = true
		}
	}
	for path := range reach.Grants {
		w.mounted[path] = true
	}
	for dir := range above {
		w.mounted[dir] = true
		// A folder on the way to a grant looks like the user's, and is the private home's.
		if w.isVisibleInHome(dir) && !reach.Reads(dir) {
			w.watch(dir)
		}
	}
	w.news() // what is there already is not new
	return w
}

func (w *watcher) isVisibleInHome(dir string) bool {
	return dir != w.home && sandbox.Within(dir, w.home) && !strings.Contains(strings.TrimPrefix(dir, w.home), "/.")
}

func (w *watcher) watch(path string) {
	if len(w.folders) < maxFolders {
		w.folders = append(w.folders, &folder{path: path})
	}
}

func (w *watcher) news() (found []novelty) {
	for i := 0; i < len(w.folders); i++ { // the list grows
		f := w.folders[i]
		real := w.privateHome + strings.TrimPrefix(f.path, w.home)
		if f.noteChange(real) {
			found = append(found, w.strays(f, real)...)
		}
	}
	return found
}

// noteChange reports whether the folder may have changed since it was last asked.
func (f *folder) noteChange(real string) bool {
	var stat unix.Stat_t
	if unix.Lstat(real, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return false
	}
	changed := time.Unix(stat.Ctim.Unix())
	if changed.Equal(f.changed) {
		return false
	}
	f.changed = changed
	if time.Since(changed) < tick { // a further change could get the same time
		f.changed = time.Time{}
	}
	return true
}

func (w *watcher) strays(f *folder, real string) (found []novelty) {
	// The server can put a link anywhere in its home.
	how := unix.OpenHow{Flags: unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, real, &how)
	if err != nil {
		return nil
	}
	dir := os.NewFile(uintptr(fd), real)
	defer dir.Close()
	entries, _ := dir.ReadDir(maxNames) // what could be read will do
	known := f.known
	f.known = map[string]bool{}
	for _, e := range entries {
		path := filepath.Join(f.path, e.Name())
		f.known[e.Name()] = true
		if known[e.Name()] || strings.HasPrefix(e.Name(), ".") || w.mounted[path] {
			continue
		}
		mayBeOthersMount := e.IsDir() && w.shared
		if !mayBeOthersMount {
			found = append(found, novelty{path, filepath.Join(real, e.Name())})
		}
		if e.IsDir() && f.path == w.home {
			w.watch(path)
		}
	}
	return found
}
