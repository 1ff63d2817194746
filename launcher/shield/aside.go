package shield

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// asideEnding is added to the name of what a server has planted. No program looks for such a name.
const asideEnding = ".set-aside"

// An Aside is something that the server made, and that another program would have run.
type Aside struct {
	Path, What string
	Now        string // where it is now; "" if it could not be moved
	Err        error
}

// setAsidePlanted moves the outermost first, which takes along what lies in it.
func (s *Shield) setAsidePlanted() {
	for _, path := range slices.Sorted(maps.Keys(s.planted)) {
		aside := Aside{Path: path, What: s.planted[path].What}
		aside.Now, aside.Err = setAside(path)
		if errors.Is(aside.Err, fs.ErrNotExist) {
			continue
		}
		if aside.Err != nil {
			s.turnStale(Change{Path: path, What: "was made by the server, and could not be set aside"})
		}
		const mostTold = 100 // the log has them all
		if len(s.aside) < mostTold {
			s.aside = append(s.aside, aside)
		}
		s.server.SetAside(aside)
	}
	clear(s.planted)
}

// setAside gives a path a name that is free, in the same folder.
func setAside(path string) (string, error) {
	folder, err := openExact(filepath.Dir(path), unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return "", err
	}
	defer folder.Close()
	fd, name := int(folder.Fd()), filepath.Base(path)
	rename := func(to string) error { return unix.Renameat2(fd, name, fd, to, unix.RENAME_NOREPLACE) }

	free := name + asideEnding
	err = rename(free)
	if errors.Is(err, unix.EACCES) && unlock(folder) == nil {
		err = rename(free)
	}
	if errors.Is(err, unix.EEXIST) {
		free += "-" + randomEnding()
		err = rename(free)
	}
	if err != nil {
		return "", err
	}
	return filepath.Join(filepath.Dir(path), free), nil
}

// unlock gives the user back the right to write a folder, which the server may have taken.
func unlock(folder *os.File) error {
	info, err := folder.Stat()
	if err != nil {
		return err
	}
	return os.Chmod(fmt.Sprint("/proc/self/fd/", folder.Fd()), info.Mode()|0o300)
}

func randomEnding() string { return strings.ToLower(rand.Text()[:6]) }
