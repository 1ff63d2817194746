package clues

import (
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The bounds on reading one server. What lies past them is not proposed.
const (
	readingTime  = 10 * time.Second
	mostBytes    = 256 << 20
	mostFileSize = 32 << 20
	mostEntries  = 100_000
)

var (
	codeExtensions = [...]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rb", ".php", ".sh"}
	// otherFolders hold no code that the server runs as its own.
	otherFolders = [...]string{
		"node_modules", "site-packages", "venv", "__pycache__", "test", "tests", "__tests__", "__mocks__",
		"fixtures", "example", "examples", "coverage", "evals",
	}
	otherFileMarks = [...]string{".d.ts", ".d.mts", ".test.", ".spec.", "_test."}
)

// A part is a file or a folder of code. No link leads out of its root.
type part struct {
	root, path string
	name       string // of the library that it is
}

func (p part) child(name string) part {
	return part{root: p.root, path: path.Join(p.path, name), name: name}
}

// A reader reads within the bounds. What it cannot read names nothing.
type reader struct {
	deadline    time.Time
	bytesLeft   int
	entriesLeft int
}

func (r *reader) exhausted() bool {
	return r.bytesLeft <= 0 || r.entriesLeft <= 0 || time.Now().After(r.deadline)
}

// open does not wait, even at a FIFO.
func (r *reader) open(p part) (*os.File, error) {
	if r.exhausted() {
		return nil, os.ErrDeadlineExceeded
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(p.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// text returns the start of a regular file.
func (r *reader) text(p part) string {
	file, err := r.open(p)
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data := make([]byte, min(info.Size(), mostFileSize, int64(r.bytesLeft)))
	n, _ := io.ReadFull(file, data)
	r.bytesLeft -= n
	return string(data[:n])
}

// list returns a folder's entries, in order.
func (r *reader) list(p part) []fs.DirEntry {
	dir, err := r.open(p)
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(r.entriesLeft)
	r.entriesLeft -= len(entries)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

// walk visits a file, or the code beneath a folder. It follows no link that it finds.
func (r *reader) walk(p part, visit func(file, text string)) {
	if text := r.text(p); text != "" {
		visit(path.Base(p.path), text)
		return
	}
	for _, entry := range r.list(p) {
		name := entry.Name()
		isOwnFolder := entry.IsDir() && !strings.HasPrefix(name, ".") && !slices.Contains(otherFolders[:], name)
		isOwnFile := entry.Type().IsRegular() && isCode(name)
		if isOwnFolder || isOwnFile {
			r.walk(p.child(name), visit)
		}
	}
}

// isCode also takes an OpenAPI description, from which some servers make their requests.
func isCode(name string) bool {
	marked := func(mark string) bool { return strings.Contains(name, mark) }
	if strings.HasPrefix(name, "test_") || slices.ContainsFunc(otherFileMarks[:], marked) {
		return false
	}
	if path.Ext(name) == ".json" {
		return strings.Contains(name, "openapi")
	}
	return slices.Contains(codeExtensions[:], path.Ext(name))
}
