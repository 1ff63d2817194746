package wrap

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// journals end the names of the files that belong to the database before them. Beside another, they would corrupt it.
var journals = [...]string{"-wal", "-shm", "-journal", ".wal"}

// keptName matches the name of a file that a copy has replaced.
const keptName = `\.corral-\d{8}T\d{6}\.\d{3}(-wal|-shm|-journal|\.wal)?$`

// A dataFile is a regular file with its journals. No link leads out of its root.
type dataFile struct{ root, name string }

// userFile is the file at a real path outside a private home.
func userFile(real string) dataFile {
	return dataFile{root: filepath.Dir(real), name: filepath.Base(real)}
}

func (f dataFile) path() string { return filepath.Join(f.root, f.name) }

// parts are the endings of the file itself and of its journals.
func parts() []string { return append([]string{""}, journals[:]...) }

// isJournal reports whether a path is the journal of a file beside it, and so is copied with that one.
func isJournal(path string) bool {
	for _, ending := range journals {
		if base, named := strings.CutSuffix(path, ending); named {
			info, err := os.Lstat(base)
			return err == nil && info.Mode().IsRegular() && info.Size() > 0 && !isJournal(base)
		}
	}
	return false
}

// open opens one part for reading. What is not a regular file does not exist.
func (f dataFile) open(part string) (*os.File, fs.FileInfo, error) {
	root, err := os.OpenRoot(f.root)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	info, err := root.Lstat(f.name + part)
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fs.ErrNotExist
	}
	// A running server may have put a FIFO there since.
	file, err := root.OpenFile(f.name+part, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return file, info, err
}

// saved returns when the file was last written, or the zero time if it holds nothing.
func (f dataFile) saved() (last time.Time) {
	for _, part := range parts() {
		file, info, err := f.open(part)
		if err == nil {
			_ = file.Close()
		}
		holdsData := err == nil && info.Size() > 0
		if !holdsData && part == "" {
			return last
		}
		// Even a reader writes to -shm.
		if holdsData && part != "-shm" && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

// sameAs reports whether two files hold the same data.
func (f dataFile) sameAs(other dataFile) bool {
	return bytes.Equal(f.digest(), other.digest())
}

func (f dataFile) digest() []byte {
	sum := sha256.New()
	for _, part := range []string{"", "-wal", ".wal"} {
		if file, _, err := f.open(part); err == nil {
			_, _ = io.Copy(sum, file) // what cannot be read differs
			_ = file.Close()
		}
	}
	return sum.Sum(nil)
}

// isProgram reports whether the file is marked executable.
func (f dataFile) isProgram() bool {
	info, err := os.Lstat(f.path())
	return err == nil && info.Mode()&0o111 != 0
}

// copyTo makes a copy, and returns where what stood there before is kept, if anything did.
func (f dataFile) copyTo(to dataFile) (kept string, err error) {
	if err := os.MkdirAll(to.root, 0o700); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(to.root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(to.name), 0o700); err != nil {
		return "", err
	}
	// Everything is written before anything is moved, so a full disk changes nothing.
	partial := filepath.Join(filepath.Dir(to.name), ".corral-"+rand.Text())
	var copied []string
	for _, part := range parts() {
		defer func() { _ = root.Remove(partial + part) }() // it is gone unless something failed
		err := f.copyPart(part, root, partial+part)
		if errors.Is(err, fs.ErrNotExist) && part != "" {
			continue
		}
		if err != nil {
			return "", err
		}
		copied = append(copied, part)
	}
	kept, err = setAside(root, to.name)
	if err != nil {
		return "", err
	}
	for _, part := range copied {
		if err := root.Rename(partial+part, to.name+part); err != nil {
			return kept, err
		}
	}
	return kept, nil
}

// copyPart keeps the time of the last write, by which the newer of two copies is told.
func (f dataFile) copyPart(part string, root *os.Root, name string) error {
	source, info, err := f.open(part)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, io.LimitReader(source, info.Size()))
	return errors.Join(err, target.Sync(), target.Close(), root.Chtimes(name, time.Time{}, info.ModTime()))
}

// setAside gives a file and its journals a name with the date, and returns its path, or "" if there was none.
func setAside(root *os.Root, name string) (kept string, err error) {
	aside := name + ".corral-" + time.Now().Format("20060102T150405.000")
	for _, part := range parts() {
		info, err := root.Lstat(name + part)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return kept, err
		}
		if info.IsDir() {
			return kept, fmt.Errorf("%q is a folder", filepath.Join(root.Name(), name+part))
		}
		if err := root.Rename(name+part, aside+part); err != nil {
			return kept, err
		}
		kept = filepath.Join(root.Name(), aside)
	}
	return kept, nil
}

func isKept(name string) bool { return regexp.MustCompile(keptName).MatchString(name) }
