package denials

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"corral/launcher/plan"
	"corral/sandbox"
)

const (
	maxFolders = 64   // of the private home
	maxNames   = 1000 // in one of them
	// tick is the most by which a folder's change time may lag.
	tick = 20 * time.Millisecond
)

// A watcher finds the writes that succeed and that the user should know of: new
// visible names in the private home, and new config at the top of a write
// grant. It looks at change times when asked, and costs nothing in between.
type watcher struct {
	home, privateHome string
	mounted           map[string]bool // what the sandbox itself puts in the home
	shared            bool            // other instances mount other projects in the same home
	folders           []*folder
	private           int
}

type folder struct {
	path    string // inside the sandbox
	private bool
	known   map[string]bool
	changed time.Time // its change time when last read, if that could be trusted
}

// A novelty is a new path, and for one in the private home, where it really is.
type novelty struct{ path, real string }

func newWatcher(access *plan.Access, privateHome string, above map[string]bool) *watcher {
	w := &watcher{home: access.Home, privateHome: privateHome, mounted: map[string]bool{}, shared: access.Workspace != ""}
	w.watch(access.Home, true)
	for _, link := range access.Links {
		for path := link.Path; sandbox.Within(path, w.home); path = filepath.Dir(path) {
			w.mounted[path] = true
		}
	}
	for _, g := range access.Grants {
		w.mounted[g.Path] = true
	}
	for dir := range above {
		if w.mounted[dir] = true; dir != w.home && sandbox.Within(dir, w.home) && !strings.Contains(dir[len(w.home):], "/.") && !access.Reads(dir) {
			w.watch(dir, true)
		}
	}
	w.news() // what is there already is not new
	return w
}

func (w *watcher) watch(path string, private bool) {
	if private {
		if w.private++; w.private > maxFolders {
			return
		}
	}
	w.folders = append(w.folders, &folder{path: path, private: private, known: map[string]bool{}})
}

func (w *watcher) news() (found []novelty) {
	for i := 0; i < len(w.folders); i++ { // the list grows
		f := w.folders[i]
		real := f.path
		if f.private {
			real = w.privateHome + f.path[len(w.home):]
		}
		var stat unix.Stat_t
		if unix.Lstat(real, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR || time.Unix(stat.Ctim.Unix()).Equal(f.changed) {
			continue
		}
		if f.changed = time.Unix(stat.Ctim.Unix()); time.Since(f.changed) < tick {
			f.changed = time.Time{}
		}
		if f.private {
			found = append(found, w.strays(f, real)...)
		}
	}
	return found
}

func (w *watcher) strays(f *folder, real string) (found []novelty) {
	fd, err := unix.Openat2(unix.AT_FDCWD, real, &unix.OpenHow{Flags: unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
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
		if f.known[e.Name()] = true; known[e.Name()] || e.Name()[0] == '.' || w.mounted[path] {
			continue
		}
		if !e.IsDir() || !w.shared {
			found = append(found, novelty{path, filepath.Join(real, e.Name())})
		}
		if e.IsDir() && f.path == w.home {
			w.watch(path, true)
		}
	}
	return found
}
