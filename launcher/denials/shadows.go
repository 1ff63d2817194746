package denials

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"corral/launcher/audit"
)

// WantedShadowed returns the grants of the user's folders, such as ~/Documents, that a call made anew
// in the private home and wrote to. Nothing refuses that, and the user would never find the file.
func (j *Journal) WantedShadowed(s *Span) []audit.Allowance {
	j.mu.Lock()
	folders := slices.Clone(s.shadowed)
	j.mu.Unlock()
	adviser := j.adviser
	adviser.Since = s.began
	var wanted []audit.Allowance
	for _, path := range folders {
		folder := audit.Allowance{Key: audit.AllowWrite, Value: path}
		if adviser.isNewInPrivateHome(path) && adviser.OffersFolder(folder) {
			wanted = append(wanted, folder)
		}
	}
	return adviser.Useful(wanted)
}

// isNewInPrivateHome reports whether the private home has a folder for a real path, and made it after Since.
func (v Adviser) isNewInPrivateHome(real string) bool {
	inHome, ok := strings.CutPrefix(real, v.Reach.Home+"/")
	if !ok || v.Since.IsZero() {
		return false
	}
	var stat unix.Statx_t
	path := filepath.Join(v.PrivateHome, inHome)
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_TYPE|unix.STATX_BTIME, &stat)
	if err != nil || stat.Mask&unix.STATX_BTIME == 0 || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return false
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)).After(v.Since.Add(-tick))
}
