package sandbox

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A point is a name that a launch needs in the private home: a mount point, a
// link, or a folder on the way to one. Points last only as long as a launch
// needs them, or a server would take them for the user's files.
type point struct {
	Name   rawPath // relative to the private home
	Kind   pointKind
	Target rawPath `json:",omitempty"` // of a link
}

type pointKind uint8

const (
	wayFolder pointKind = iota
	mountFolder
	mountFile
	linkPoint
)

// Another instance of the server sees our mount points without the mounts. These
// modes make its writes fail, where they would vanish beneath the next mount.
const (
	mountFolderMode = unix.S_ISVTX | 0o500
	mountFileMode   = 0
)

// points are those of one launch.
type points struct {
	Home rawPath // the private home
	List []point // by name, so a folder comes before what it holds
}

func (p points) named(name rawPath) (point, bool) {
	i, found := slices.BinarySearchFunc(p.List, name, func(p point, name rawPath) int { return cmp.Compare(p.Name, name) })
	if !found {
		return point{}, false
	}
	return p.List[i], true
}

// pointsOf returns the points that steps need. The private home appears at home.
func pointsOf(steps []step, l layout, home, privateHome string) points {
	byName := map[string]point{}
	for _, s := range steps {
		if l.above(string(s.Path)).origin != fromHome {
			continue
		}
		name := strings.TrimPrefix(string(s.Path), home+"/")
		byName[name] = point{Name: rawPath(name), Kind: s.pointKind(), Target: s.Target}
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			byName[dir] = point{Name: rawPath(dir), Kind: wayFolder}
		}
	}
	list := slices.SortedFunc(maps.Values(byName), func(a, b point) int { return cmp.Compare(a.Name, b.Name) })
	return points{Home: rawPath(privateHome), List: list}
}

func (s step) pointKind() pointKind {
	switch {
	case s.Target != "":
		return linkPoint
	case s.Memory, isFolder(string(s.Source)):
		return mountFolder
	default:
		return mountFile
	}
}

// make makes the points that are missing, and reports whether the disk took them.
// Whatever else is in their way is left to build, which mends or explains it.
func (p points) make() bool {
	for _, point := range p.List {
		err := p.inFolderOf(point.Name, point.make)
		if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) || errors.Is(err, unix.EROFS) {
			return false
		}
	}
	return true
}

// remove removes the points that are still empty, except those that a live launch
// needs: the kernel would detach its mounts.
func (p points) remove(live []points) {
	for _, point := range slices.Backward(p.List) {
		needed := slices.ContainsFunc(live, func(other points) bool {
			_, listed := other.named(point.Name)
			return listed && other.Home == p.Home
		})
		if !needed {
			_ = p.inFolderOf(point.Name, point.remove) // what holds something is the server's
		}
	}
}

// inFolderOf calls change with the folder that holds name. The server can plant
// links in its home, so that folder is opened through none.
func (p points) inFolderOf(name rawPath, change func(dir int, base string) error) error {
	folder, base := filepath.Split(filepath.Join(string(p.Home), string(name)))
	dir, err := openFolder(folder)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	var stat unix.Stat_t
	if unix.Fstat(dir, &stat) == nil && stat.Mode&^unix.S_IFMT == mountFolderMode { // another launch's point
		_ = unix.Fchmod(dir, 0o700) // change reports whatever failure matters
		defer func() { _ = unix.Fchmod(dir, mountFolderMode) }()
	}
	return change(dir, base)
}

func (p point) make(dir int, name string) error {
	switch p.Kind {
	case wayFolder:
		return unix.Mkdirat(dir, name, 0o700)
	case mountFolder:
		return unix.Mkdirat(dir, name, mountFolderMode)
	case mountFile:
		return unix.Mknodat(dir, name, unix.S_IFREG|mountFileMode, 0)
	default:
		return unix.Symlinkat(string(p.Target), dir, name)
	}
}

func (p point) remove(dir int, name string) error {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	switch kind := stat.Mode & unix.S_IFMT; {
	case kind == unix.S_IFDIR:
		return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
	case kind == unix.S_IFREG && stat.Size == 0:
		return unix.Unlinkat(dir, name, 0)
	case kind == unix.S_IFLNK && linkTarget(dir, name) == string(p.Target):
		return unix.Unlinkat(dir, name, 0)
	}
	return nil
}

// sweptAttribute is on a private home in which leftovers were looked for.
const sweptAttribute = "user.corral.swept"

// leftovers returns the mount points that a corral which listed none may have
// left at the top of a private home, for a grant of "~": visible names, with the
// modes that it gave them. A server could make the like, so it looks only once.
func leftovers(privateHome rawPath) points {
	p := points{Home: privateHome}
	dir, err := openFolder(string(privateHome))
	if err != nil {
		return p
	}
	defer unix.Close(dir)
	if unix.Fsetxattr(dir, sweptAttribute, []byte("1"), unix.XATTR_CREATE) != nil {
		return p
	}
	names, _ := namesIn(string(privateHome)) // leftovers are no reason to refuse a launch
	slices.Sort(names)
	for _, name := range names {
		var stat unix.Stat_t
		if name[0] == '.' || unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
			continue
		}
		switch stat.Mode {
		case unix.S_IFREG | 0o600:
			p.List = append(p.List, point{Name: rawPath(name), Kind: mountFile})
		case unix.S_IFDIR | 0o700:
			p.List = append(p.List, point{Name: rawPath(name), Kind: mountFolder})
		}
	}
	return p
}
