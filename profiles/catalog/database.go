package catalog

import (
	"bytes"
	"io"
	"os"
	"syscall"
)

// signatures mark the databases that keep a journal or a lock beside their file.
var signatures = [...]struct {
	offset int
	bytes  string
}{
	{0, "SQLite format 3\x00"},
	{8, "DUCK"},              // DuckDB
	{0, "H:2,"},              // H2
	{0, "KUZU"},              // Kuzu
	{16, "\xde\xc0\xef\xbe"}, // LMDB
}

// IsDatabase reports whether a file starts as a database does that works only together
// with the files beside it. Anything but a regular file is none, and is not opened.
func IsDatabase(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	// It may have become a FIFO since.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, 32)
	if _, err := io.ReadFull(file, head); err != nil {
		return false
	}
	for _, signature := range signatures {
		if bytes.HasPrefix(head[signature.offset:], []byte(signature.bytes)) {
			return true
		}
	}
	return false
}
