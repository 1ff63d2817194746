package policy

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// Stamp changes when the administrator's files that bear on a server do, if only in their owner or mode.
// It is "" while there is no such folder.
func Stamp(name string) string {
	var stamp strings.Builder
	for _, path := range []string{Dir, Path, ServersDir, VettedPath(name)} {
		var stat unix.Stat_t
		err := unix.Stat(path, &stat)
		if err != nil && path == Dir {
			return ""
		}
		fmt.Fprintln(&stamp, stat.Ino, stat.Size, stat.Mode, stat.Uid, stat.Ctim.Nano())
	}
	return stamp.String()
}
