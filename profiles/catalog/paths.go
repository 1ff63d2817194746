package catalog

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	read  = "read"
	write = "write"

	// writtenFlag matches the flags that leave no doubt. --data-dir and --logs may only be read.
	writtenFlag = `(?i)^--((out|output|cache|downloads?|save|write|writable|dest|destination)([-_]?(dir|directory|folder|path|file|to))?|log[-_]?file)$`
)

// addPaths grants the paths that the entry names. One that is dangerous is proposed all the
// same, so that the approval refuses or flags it in the user's sight.
func (d *draft) addPaths() {
	written := regexp.MustCompile(writtenFlag)
	for _, s := range d.settings {
		path := d.resolve(s.value)
		folder := !s.variable && d.entry.Paths != ""
		switch {
		case !folder && !s.among(d.entry.Write) && !looksLikePath(s):
			continue
		case path == "":
			d.note("%s is a relative path, and the folder that it starts from is not known. It is not granted.", s.label())
			continue
		case s.variable && path == "/tmp": // the sandbox has its own
		case s.among(d.entry.Write):
			d.grantFolder(path)
		case !exists(path):
			if folder || filepath.IsAbs(s.value) && exists(filepath.Dir(path)) {
				d.note("%s names a path that does not exist. It is not granted.", s.label())
			}
			continue
		case folder:
			d.grantExisting(path, d.entry.Paths)
		case written.MatchString(s.name):
			d.grantExisting(path, write)
		default:
			d.grantExisting(path, read)
		}
		d.keepRelative(s, path)
	}
}

// looksLikePath keeps a word such as "stdio" from matching a file by chance.
func looksLikePath(s setting) bool {
	value := strings.TrimPrefix(s.value, "file://")
	switch first, _, _ := strings.Cut(value, "/"); first {
	case "", "~", ".", "..":
		return true
	}
	return !s.variable && !strings.Contains(value, "://") && regexp.MustCompile(`/|\.[a-z]+$`).MatchString(value)
}

// resolve makes a path absolute, or returns "".
func (d *draft) resolve(path string) string {
	path = strings.TrimPrefix(path, "file://")
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(d.server.Home, path[1:])
	case d.server.Cwd == "":
		return ""
	}
	return filepath.Join(d.server.Cwd, path)
}

// keepRelative sees to a relative path, which works only if the server starts in Cwd.
func (d *draft) keepRelative(s setting, path string) {
	if value := strings.TrimPrefix(s.value, "file://"); filepath.IsAbs(value) || strings.HasPrefix(value, "~") {
		return
	}
	cwd, files := d.abbreviate(filepath.Clean(d.server.Cwd)), d.Profile.Files
	if cwd == "~" || slices.Contains(files.Read, cwd) || slices.Contains(files.Write, cwd) {
		d.Profile.Cwd = cwd
		return
	}
	d.note("%s is a relative path, and the server cannot start in %s, which is not granted. Write it as %s.", s.label(), cwd, path)
}

func (d *draft) abbreviate(path string) string {
	if rest, err := filepath.Rel(d.server.Home, path); err == nil && filepath.IsLocal(rest) {
		return filepath.Join("~", rest)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// grant adds a path to a list, if a profile can hold it.
func (d *draft) grant(list *[]string, path string) bool {
	if strings.Contains(path, "${") || strings.ContainsRune(path, 0) || !utf8.ValidString(path) {
		d.note("A path is not granted, because it holds \"${\" or is not text.")
		return false
	}
	*list = append(*list, d.abbreviate(path))
	return true
}

// grantExisting grants a file, a folder or a socket. Every sandbox has /dev/null and /usr.
func (d *draft) grantExisting(path, access string) {
	info, err := os.Stat(path)
	switch files := &d.Profile.Files; {
	case err != nil:
	case info.Mode()&os.ModeSocket != 0:
		d.grant(&files.Sockets, path)
	case !info.IsDir() && !info.Mode().IsRegular():
	case access == write:
		d.grant(&files.Write, path)
	case !strings.HasPrefix(path, "/usr/"):
		d.grant(&files.Read, path)
	}
}

// grantFolder grants for writing a folder that the server would make if it were absent.
func (d *draft) grantFolder(path string) {
	if d.grant(&d.Profile.Files.Write, path) && !exists(path) {
		d.Create = append(d.Create, d.abbreviate(path))
	}
}

// within reports whether a clean path is the folder or lies in it.
func within(path, folder string) bool {
	rest, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rest)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
