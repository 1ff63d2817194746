package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

// These look at paths that a server can change, and follow no link.

// openExact opens path, from the folder dir, through no link.
func openExact(dir int, path string, flags uint64) (int, error) {
	return unix.Openat2(dir, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC | flags, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

// openFolder opens a folder for reading, through no link.
func openFolder(path string) (int, error) {
	how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(unix.AT_FDCWD, path, &how)
}

func namesIn(path string) ([]string, error) {
	fd, err := openFolder(path)
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(fd), path)
	defer folder.Close()
	return folder.Readdirnames(0)
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// linkTarget returns "" if name is no link.
func linkTarget(dir int, name string) string {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(dir, name, target)
	if err != nil {
		return ""
	}
	return string(target[:n])
}
