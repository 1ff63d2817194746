package shield

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// The kernel does not say who made a file. But a server cannot fill one without
// opening something for writing, which is observed, and it cannot set the time
// of a file's birth. So a file that was born after its last such open is the host's.

type origin uint8

const (
	nobodyYet origin = iota // a folder with no file in it
	theHost
	theServer // or it cannot be told
)

const (
	// openTime is how long an open may take, from being observed to making its file.
	openTime = 50 * time.Millisecond
	// clockTick is the most by which a file's times lag the clock.
	clockTick = 10 * time.Millisecond
	maxParts  = 1000
)

// A run is what is known of the server's writing.
type run struct{ began, lastWrite time.Time }

// An arrival is how a place came by its name. Neither a rename nor the making of a link is observed.
type arrival uint8

const (
	unknown     arrival = iota
	fromOutside         // it was moved in from a folder that is not watched
	byTheHost
)

// A part is a file that belongs to a place.
type part struct {
	born time.Time
	// opaque is a link, or a folder that cannot be looked through: its birth says nothing of its contents.
	opaque bool
}

// originOf says who made a place.
func (r run) originOf(path string, how arrival) origin {
	var stat unix.Stat_t
	// What has not been touched since the launch was only missed by the search.
	if unix.Lstat(path, &stat) == nil && r.precedes(time.Unix(stat.Ctim.Unix())) {
		how = max(how, fromOutside)
	}
	parts, _ := partsOf(path)
	if len(parts) == 0 {
		return nobodyYet
	}
	if slices.ContainsFunc(parts, func(p part) bool { return r.mayHaveMade(p, how) }) {
		return theServer
	}
	return theHost
}

// precedes reports whether a file's time lies before the run.
func (r run) precedes(t time.Time) bool { return t.Before(r.began.Add(-clockTick)) }

func (r run) mayHaveMade(p part, how arrival) bool {
	switch {
	case r.precedes(p.born):
		return how == unknown // it may have written the file in an earlier run, and renamed it now
	case p.opaque && how != byTheHost:
		return true
	}
	return p.born.Before(r.lastWrite.Add(openTime))
}

// partsOf returns the files of a place, and its folders. Of a .git, the objects and refs do not count.
func partsOf(path string) (parts []part, folders []string) {
	for queue := []string{path}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		var stat unix.Statx_t
		if unix.Statx(unix.AT_FDCWD, next, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_TYPE|unix.STATX_BTIME|unix.STATX_CTIME, &stat) != nil {
			continue
		}
		if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			parts = append(parts, part{born: birth(stat), opaque: stat.Mode&unix.S_IFMT == unix.S_IFLNK})
			continue
		}
		folders = append(folders, next)
		entries, err := readFolder(next)
		if filepath.Base(next) == ".git" {
			entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
				return e.Name() != "HEAD" && !slices.Contains(gitParts[:], e.Name())
			})
		}
		tooMany := len(folders)+len(parts)+len(queue)+len(entries) > maxParts
		if os.IsPermission(err) || tooMany {
			parts = append(parts, part{born: birth(stat), opaque: true})
			continue
		}
		for _, entry := range entries {
			queue = append(queue, filepath.Join(next, entry.Name()))
		}
	}
	return parts, folders
}

// birth is the time of the last change on a file system that keeps no other.
func birth(stat unix.Statx_t) time.Time {
	if stat.Mask&unix.STATX_BTIME == 0 {
		return time.Unix(stat.Ctime.Sec, int64(stat.Ctime.Nsec))
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
}
