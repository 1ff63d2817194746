package released

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"

	"corral/integration/harness"
)

// A file is one entry of the fixture. A list of them keeps what git would lose: modes and empty folders.
type file struct {
	Path string `json:"path"`
	Kind string `json:"kind"`           // "folder", "file" or "link"
	Mode string `json:"mode"`           // in octal
	Text string `json:"text,omitempty"` // a file's content, or a link's target
}

// snapshot lists the home, each folder before what it holds.
func snapshot(u *harness.User) []file {
	var files []file
	harness.NoError(u.T, fs.WalkDir(os.DirFS(u.Home), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if !slices.Contains(ofThisMachine, name) {
			files = append(files, describe(u, name))
		} else if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}))
	return files
}

func describe(u *harness.User, name string) file {
	info, err := os.Lstat(u.Path(name))
	harness.NoError(u.T, err)
	f := file{Path: name, Mode: fmt.Sprintf("%o", info.Mode().Perm())}
	switch info.Mode().Type() {
	case fs.ModeDir:
		f.Kind = "folder"
	case fs.ModeSymlink:
		f.Kind = "link"
		f.Text, err = os.Readlink(u.Path(name))
		harness.NoError(u.T, err)
	default:
		f.Kind = "file"
		f.Text = u.Read(name)
	}
	if !utf8.ValidString(f.Text) {
		u.T.Fatalf("%s is not text, so JSON would change it", name)
	}
	return f
}

// restored returns the user with the home that the release left.
func restored(t *testing.T) *harness.User {
	u := newAda(t)
	text, err := os.ReadFile(harness.Testdata("released/" + fixtureName))
	harness.NoError(t, err)
	var files []file
	harness.NoError(t, json.Unmarshal(text, &files))
	for _, f := range files {
		harness.NoError(t, f.restore(u.Path(f.Path)))
	}
	return u
}

func (f file) restore(path string) error {
	mode, err := strconv.ParseUint(f.Mode, 8, 32)
	if err != nil {
		return err
	}
	switch f.Kind {
	case "folder":
		return os.MkdirAll(path, fs.FileMode(mode))
	case "link":
		return os.Symlink(f.Text, path)
	default:
		return os.WriteFile(path, []byte(f.Text), fs.FileMode(mode))
	}
}

// saveFixture moves a fixture that was just made into the checkout.
func saveFixture(tmp string) error {
	text, err := os.ReadFile(filepath.Join(tmp, fixtureName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return os.WriteFile("../testdata/released/"+fixtureName, text, 0o644)
}
