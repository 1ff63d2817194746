package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is the kernel's own limit for one lookup.
const maxLinks = 40

// Trace resolves an absolute host path, and returns the links on the way too.
// If part of it cannot be looked up, real is where the path would be.
func Trace(path string) (real string, links []Link, err error) {
	real = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(real, name)
		if next == real {
			continue
		}
		target, err := os.Readlink(next)
		switch {
		case errors.Is(err, unix.EINVAL):
			real = next
			continue
		case err != nil:
			return filepath.Join(next, rest), links, &fs.PathError{Op: "look up", Path: next, Err: errors.Unwrap(err)}
		case len(links) == maxLinks:
			return next, links, &fs.PathError{Op: "look up", Path: path, Err: unix.ELOOP}
		}
		links = append(links, Link{next, target})
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			real = "/"
		}
	}
	return real, links, nil
}
