package vetted

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/BurntSushi/toml"

	"corral/launcher/install"
	"corral/launcher/term"
	"corral/profiles"
	"corral/sandbox/hint"
)

const maxSize = 64 << 20

// A document is a file as TOML has it.
type document struct {
	Format      int            `toml:"format"`
	Name        string         `toml:"name"`
	Profile     map[string]any `toml:"profile"` // for package profiles to read
	Package     *install.Bill  `toml:"package"`
	Code        Code           `toml:"code"`
	Definitions []definition   `toml:"definition"`
	End         struct{}       `toml:"end"` // without which the file was cut short
}

// Read reads and checks a file. Every error names it.
func Read(path string) (*File, error) {
	text, err := readFile(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // without the path, which the message quotes
	}
	if err != nil {
		return nil, hint.Errorf("cannot read %q: %w", path, err).Hint("name a file that `corral export` wrote")
	}
	return Parse(path, text)
}

func readFile(path string) ([]byte, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if len(text) > maxSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	}
	return text, err
}

// Parse is Read for the text of the file at path.
func Parse(path string, text []byte) (*File, error) {
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return nil, hint.Errorf("%q is in UTF-16", path).Hint("save it as UTF-8")
	}
	source := string(plain(text))
	var doc document
	meta, err := toml.Decode(source, &doc)
	if err != nil || doc.Format > format {
		// A newer layout need not fit this one.
		var head struct{ Format int }
		if _, err := toml.Decode(source, &head); err == nil && head.Format > format {
			return nil, hint.Errorf("%q is from a newer corral: it has format %d, and this one reads %d", path, head.Format, format).
				Hint("upgrade corral")
		}
		return nil, damaged(path, err)
	}
	if doc.Format < 1 {
		return nil, hint.Errorf("%q is not an export: it has no format", path).Hint("name a file that `corral export` wrote")
	}
	if err := checkKeys(meta); err != nil {
		return nil, damaged(path, err)
	}
	file, err := doc.file()
	if err != nil {
		return nil, damaged(path, err)
	}
	file.Path = path
	file.Digest = Digest(text)
	return file, nil
}

func damaged(path string, err error) error {
	return hint.Errorf("%q is damaged: %w", path, err).Hint("get the file again, or have it exported anew")
}

// checkKeys also refuses a key in another case, which the decoder would let replace the one that a reviewer read.
func checkKeys(meta toml.MetaData) error {
	if !meta.IsDefined("end") {
		return errors.New("it is cut short, and lacks its last line, [end]")
	}
	for _, key := range meta.Undecoded() {
		if key[0] != "profile" {
			return fmt.Errorf("the key %s is unknown", term.Distrust(key.String()))
		}
	}
	for _, key := range meta.Keys() {
		own := key
		switch {
		case key[0] == "profile", key[0] == "code":
			own = key[:1]
		case len(key) > 2 && key[1] == "wants":
			own = key[:2]
		}
		if strings.Trim(own.String(), "abcdefghijklmnopqrstuvwxyz0123456789_.") != "" {
			return fmt.Errorf("the key %s is unknown", term.Distrust(key.String()))
		}
	}
	return nil
}

func (doc document) file() (*File, error) {
	if err := profiles.CheckName(doc.Name); err != nil {
		return nil, err
	}
	text, err := toml.Marshal(doc.Profile)
	if err != nil {
		return nil, err
	}
	profile, err := profiles.Parse(doc.Name, text)
	if err != nil {
		return nil, err
	}
	file := &File{Name: doc.Name, Profile: profile, Package: doc.Package, Code: doc.Code}
	for _, written := range doc.Definitions {
		d, err := written.read()
		if err != nil {
			return nil, err
		}
		file.Definitions = append(file.Definitions, d)
	}
	return file, file.checkPackage()
}

// checkPackage leaves `uv run` to the import, since only the user's files say what that asks for.
func (f *File) checkPackage() error {
	if f.Profile.IsRemote() {
		if f.Package != nil || len(f.Code) > 0 {
			return errors.New("a remote server has no package or code")
		}
		return nil
	}
	run, err := install.ParseRun(f.Profile.Command)
	if err != nil {
		return err
	}
	if run != nil {
		if f.Package == nil {
			return nil
		}
		return f.Package.Check(nil)
	}
	request, err := install.Parse(f.Profile.Command)
	if err != nil {
		return err
	}
	return f.CheckFor(request)
}

// CheckFor refuses a file whose package is not the one that its command asks for. A nil request asks for none.
func (f *File) CheckFor(request *install.Request) error {
	switch {
	case request == nil && f.Package == nil:
		return nil
	case request == nil:
		return errors.New("it has a [package], and its command installs none")
	case f.Package == nil:
		return errors.New("its command installs a package, and it has no [package]")
	}
	return f.Package.Check(request)
}
