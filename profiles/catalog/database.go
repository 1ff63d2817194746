package catalog

import (
	"bytes"
	"cmp"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"corral/sandbox/hint"
	"corral/sandbox/ondisk"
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

const (
	databaseURL       = `^(jdbc:)?(sqlite3?|duckdb)(\+\w+)?:`
	databaseExtension = `(?i)\.(db3?|s3db|sqlite3?|duckdb|ddb)$`
)

// A database is one that a setting names.
type database struct {
	path     string // as the setting gives it
	readOnly bool
}

// addDatabases grants each database with its folder, and keeps it from the general rules.
// With the file alone, the server would have a journal of its own, and rows would be lost.
func (d *draft) addDatabases() {
	d.settings = slices.DeleteFunc(d.settings, func(s setting) bool {
		db, found := d.databaseIn(s)
		if found {
			d.grantDatabase(s, db)
		}
		return found
	})
}

func (d *draft) databaseIn(s setting) (db database, found bool) {
	db.path = s.value
	scheme := regexp.MustCompile(databaseURL).FindString(s.value)
	switch {
	case scheme != "":
		db = d.parseDatabaseURL(s.value[len(scheme):])
	case strings.HasPrefix(s.value, "file:"):
		db = d.parseDatabaseURL(s.value[len("file:"):])
	case strings.Contains(s.value, "://"):
		return db, false
	}
	if declared := scheme != "" || s.among(d.entry.Databases); declared {
		return db, true
	}
	if info, err := os.Stat(d.resolve(db.path)); err == nil && info.Size() > 0 {
		return db, IsDatabase(d.resolve(db.path))
	}
	// It is yet to be made, so only its name can tell.
	isHost := slices.ContainsFunc(WordsOf(s.name), func(word string) bool { return strings.HasSuffix(word, "host") })
	return db, !isHost && regexp.MustCompile(databaseExtension).MatchString(db.path)
}

// parseDatabaseURL reads what follows the scheme.
func (d *draft) parseDatabaseURL(rest string) database {
	rest, query, _ := strings.Cut(rest, "?")
	if plain, err := url.PathUnescape(rest); err == nil {
		rest = plain
	}
	path := strings.TrimPrefix(rest, "//")
	// After three slashes some libraries read an absolute path, and others a relative one.
	if strings.HasPrefix(rest, "///") {
		top, _, nested := strings.Cut(path[1:], "/")
		absolute := nested && top != "." && top != ".." && ondisk.Exists("/"+top)
		if !absolute {
			path = path[1:]
		}
	}
	return database{path: path, readOnly: slices.Contains(strings.Split(query, "&"), "mode=ro")}
}

func (d *draft) grantDatabase(s setting, db database) {
	if db.path == "" || strings.HasPrefix(db.path, ":memory:") {
		return
	}
	file := d.resolve(db.path)
	if file == "" {
		d.noteUnresolved(s)
		return
	}
	// The journal lies beside the file that a link leads to.
	real := file
	if info, err := os.Lstat(file); err == nil && info.Mode()&os.ModeSymlink != 0 {
		target, _ := filepath.EvalSymlinks(file) // a link to nothing has only its own folder
		real = cmp.Or(target, file)
	}
	folder := filepath.Dir(real)
	if within(d.server.Home, folder) || folder == "/tmp" {
		d.Obstacle = hint.Errorf("its database %q works only with the journal beside it, and %q cannot be granted as a whole",
			d.abbreviate(real), d.abbreviate(folder)).
			Hint("close the programs that use the database, move it into a folder of its own, and name the new path in the entry")
		return
	}
	access := write
	if onlyRead := db.readOnly || d.asksForReadOnly() || within(folder, "/usr"); onlyRead {
		access = read
		d.grantExisting(folder, read)
	} else {
		d.grantFolder(folder)
	}
	if real != file {
		d.grantExisting(file, access)
	}
	d.note("%s names a database, which works only with the journal beside it. So its whole folder is granted.", s.label())
	s.value = db.path
	d.keepRelative(s, file)
}

// asksForReadOnly reports whether the entry has a switch such as --read-only or DB_READONLY=true.
func (d *draft) asksForReadOnly() bool {
	on := regexp.MustCompile(`(?i)^[\w-]*read[-_]?only(=(1|true|yes|on))?$`)
	for name, value := range d.server.Env {
		if on.MatchString(name + "=" + value) {
			return true
		}
	}
	return slices.ContainsFunc(d.server.Args, on.MatchString)
}
