package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// origin says where the contents of a mount come from.
type origin uint8

const (
	fromHost    origin = iota // the same path on the host
	fromHome                  // the private home
	fromMemory                // a new tmpfs
	fromNothing               // the read-only root, or what stands in for a hidden path
	fromKernel                // /proc and /dev
)

type mount struct {
	path   string
	access Access
	origin origin
}

// A layout is the file tree that the command sees, by mount point.
type layout map[string]mount

// newLayout decides the mounts for a set of grants. It reads nothing.
func newLayout(home string, grants []Grant) layout {
	l := layout{
		"/":        {"/", Read, fromNothing},
		"/proc":    {"/proc", Read, fromKernel},
		"/dev":     {"/dev", Read, fromKernel},
		"/dev/shm": {"/dev/shm", Write, fromMemory},
		"/tmp":     {"/tmp", Write, fromMemory},
		home:       {home, Write, fromHome},
	}
	// Parents come first, and of two grants for one path the first in this order counts.
	rank := [...]int{Hidden: 0, Write: 1, Connect: 2, Read: 3, Fixed: 4}
	grants = slices.SortedFunc(slices.Values(grants), func(a, b Grant) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(rank[a.Access], rank[b.Access]))
	})
	for i, g := range grants {
		above := l.at(g.Path)
		outranked := i > 0 && grants[i-1].Path == g.Path
		if outranked || above.access == Hidden {
			continue
		}
		alreadyGiven := above.origin == fromHost && above.access == g.Access
		switch {
		case g.Access == Hidden:
			l[g.Path] = mount{g.Path, Hidden, fromNothing}
		case !alreadyGiven:
			l[g.Path] = mount{g.Path, g.Access, fromHost}
		}
	}
	return l
}

// addVarTmp gives the command a /var/tmp of its own, unless the policy has a use for the host's.
// A home there would put all its grants beneath a writable folder, where Landlock cannot repeat them.
func (l layout) addVarTmp(home string, links []Link) {
	const path = "/var/tmp"
	isLink := slices.ContainsFunc(links, func(link Link) bool { return Within(path, link.Path) })
	if l.at(path).path == "/" && !isLink && !Within(home, path) {
		l[path] = mount{path, Write, fromMemory}
	}
}

// pins returns, for each write grant, the folders between it and the mounts in
// it, deepest first. They must keep their names, so that the path of such a
// mount is the same thing at the next launch.
func (l layout) pins() map[string][]string {
	pins := map[string][]string{}
	seen := map[string]bool{}
	for path := range l {
		above := l.above(path)
		if above.origin != fromHost || above.access != Write {
			continue
		}
		for dir := parent(path); dir != above.path && !seen[dir]; dir = parent(dir) {
			seen[dir] = true
			pins[above.path] = append(pins[above.path], dir)
		}
	}
	for _, dirs := range pins {
		slices.Sort(dirs)
		slices.Reverse(dirs)
	}
	return pins
}

// at returns the mount that holds path.
func (l layout) at(path string) mount {
	for {
		if m, ok := l[path]; ok {
			return m
		}
		path = parent(path)
	}
}

// above returns the mount that holds the folder of path.
func (l layout) above(path string) mount { return l.at(parent(path)) }

// parent is filepath.Dir for a path that is clean and absolute already.
func parent(path string) string {
	if i := strings.LastIndexByte(path, '/'); i > 0 {
		return path[:i]
	}
	return "/"
}

// sorted returns the mounts, parents first.
func (l layout) sorted() []mount {
	return slices.SortedFunc(maps.Values(l), func(a, b mount) int { return cmp.Compare(a.path, b.path) })
}
