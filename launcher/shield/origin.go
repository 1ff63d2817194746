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

// A part is a file or a link that belongs to a place.
type part struct {
	born time.Time
	link bool
}

// originOf says who made a place. HostMoved says that the host put it where it is.
func (r run) originOf(path string, hostMoved bool) origin {
	var stat unix.Stat_t
	// What has not been touched since the launch was only missed by the search.
	if unix.Lstat(path, &stat) == nil && time.Unix(stat.Ctim.Unix()).Before(r.began.Add(-clockTick)) {
		hostMoved = true
	}
	parts, _ := partsOf(path)
	if len(parts) == 0 {
		return nobodyYet
	}
	if slices.ContainsFunc(parts, func(p part) bool { return r.mayHaveMade(p, hostMoved) }) {
		return theServer
	}
	return theHost
}

func (r run) mayHaveMade(p part, hostMoved bool) bool {
	older := p.born.Before(r.began.Add(-clockTick))
	if hostMoved && older {
		return false
	}
	// Neither making a link nor renaming an old file is observed.
	if unobserved := p.link || older; unobserved && !hostMoved {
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
			parts = append(parts, part{born: birth(stat), link: stat.Mode&unix.S_IFMT == unix.S_IFLNK})
			continue
		}
		folders = append(folders, next)
		entries, err := readFolder(next)
		tooMany := len(folders)+len(parts)+len(queue)+len(entries) > maxParts
		if os.IsPermission(err) || tooMany {
			// What cannot be looked through is judged as a whole.
			parts = append(parts, part{born: birth(stat)})
			continue
		}
		if filepath.Base(next) == ".git" {
			entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
				return e.Name() != "HEAD" && !slices.Contains(gitParts[:], e.Name())
			})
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
