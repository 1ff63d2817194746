package wrap

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
)

// disposable are the folders whose contents a program makes again by itself.
var disposable = [...]string{".cache", ".npm", "__pycache__"}

// filesIn lists the regular files beneath a path that hold anything, relative to it, and the
// folders that cannot be read. It follows no link, and of a disposable folder gives only the name.
func filesIn(top string) (files, unread, skipped []string) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(top, path) // it lies beneath
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		switch {
		case err != nil:
			unread = append(unread, name)
		case entry.IsDir() && path != top && slices.Contains(disposable[:], entry.Name()):
			skipped = append(skipped, name)
			return fs.SkipDir
		case entry.Type().IsRegular():
			// An empty file may be only a mount point.
			if info, err := entry.Info(); err != nil || info.Size() > 0 {
				files = append(files, name)
			}
		}
		return nil
	})
	return files, unread, skipped
}

// hasFiles reports whether a folder has a file that holds anything, or may have one.
func hasFiles(folder string) bool {
	files, unread, skipped := filesIn(folder)
	if len(files) > 0 || len(unread) > 0 {
		return true
	}
	return slices.ContainsFunc(skipped, func(name string) bool { return hasFiles(filepath.Join(folder, name)) })
}
