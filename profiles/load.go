package profiles

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"corral/sandbox/hint"
)

const maxSize = 1 << 20

// Load reads and parses dir/NAME.toml, which may be a link.
func Load(dir, name string) (Profile, error) {
	if err := CheckName(name); err != nil {
		return Profile{}, err
	}
	path := filepath.Join(dir, name+".toml")
	text, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		missing := hint.Errorf("there is no profile %q", name)
		if near := nearest(name, otherNames(dir, name)); near != "" {
			return Profile{}, missing.Hint("did you mean %q? If not, create %q", near, path)
		}
		return Profile{}, missing.Hint("create %q", path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // without the path, which the message quotes
	}
	if err != nil {
		return Profile{}, hint.Errorf("profile %q: cannot read %q: %w", name, path, err).
			Hint("make it a text file of at most 1 MiB that you can read")
	}
	return Parse(name, text)
}

func readFile(path string) ([]byte, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	text, err := io.ReadAll(io.LimitReader(f, maxSize+1))
	if len(text) > maxSize {
		return nil, errors.New("too large")
	}
	return text, err
}

func otherNames(dir, except string) []string {
	entries, _ := os.ReadDir(dir) // only for a hint
	var names []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".toml"); ok && name != except {
			names = append(names, name)
		}
	}
	return names
}
