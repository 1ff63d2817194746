package clients

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"corral/launcher/state"
	"corral/sandbox/hint"

	"golang.org/x/sys/unix"
)

const (
	maxSize     = 64 << 20
	keptBackups = 5
	bom         = "\ufeff"
)

// A Config is an opened File. Edits stay in memory until Save.
type Config struct {
	File File

	doc   document
	disk  string // the file as last read or written
	saved string // doc at that time; it has no byte order mark, and is never empty in JSON
}

// Open reads a config. A missing or empty one has no entries. An error never quotes
// the file's text, which holds secrets.
func Open(f File) (*Config, error) {
	source, err := read(f.Path)
	if err != nil {
		return nil, err
	}
	c, err := parse(f, source)
	if err != nil {
		return nil, fmt.Errorf("%q, %w", f.Path, err)
	}
	return c, nil
}

func read(path string) (string, error) {
	info, err := os.Stat(path)
	var source []byte
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
	case !info.Mode().IsRegular():
		return "", hint.Errorf("%q is not a regular file", path).Hint("name the client's config file")
	case info.Size() > maxSize:
		return "", hint.Errorf("%q is larger than 64 MiB", path).
			Hint("check that it is a client's config, or trim it")
	default:
		source, err = os.ReadFile(path)
	}
	if err != nil {
		return "", hint.Errorf("cannot read %q: %w", path, errors.Unwrap(err)).
			Hint("check its owner and mode")
	}
	return string(source), nil
}

func parse(f File, disk string) (c *Config, err error) {
	if strings.HasPrefix(disk, "\xff\xfe") || strings.HasPrefix(disk, "\xfe\xff") || strings.Contains(disk[:min(2, len(disk))], "\x00") {
		return nil, hint.Errorf("line 1: the file is UTF-16").Hint("save it as UTF-8")
	}
	source := strings.TrimPrefix(disk, bom)
	if err := checkDepth(source); err != nil {
		return nil, err
	}
	c = &Config{File: f, disk: disk}
	switch {
	case !f.Editable():
		c.doc, err = parseYAML(source)
	case f.Client.ID == "codex" || f.extension() == ".toml":
		c.doc, err = parseTOML(source)
	default:
		c.doc, err = parseJSON(source)
	}
	if err != nil {
		return nil, err
	}
	root := c.doc.root()
	if !root.is(table) {
		return nil, hint.Errorf("line 1: the file is not a table of settings").
			Hint("name a client's config file")
	}
	if f.Client.ID == "" {
		c.File.Client = byShape(f, root)
	}
	var r reader
	r.entries(c.File, root)
	if r.duplicate != nil {
		where := ""
		if before := source[:r.duplicate.offset]; before != "" {
			where = fmt.Sprintf("line %d, column %d: ", strings.Count(before, "\n")+1, len(before)-strings.LastIndexByte(before, '\n'))
		}
		return nil, hint.Errorf("%sthe key %q is given twice", where, r.duplicate.name).
			Hint("remove the one that you do not want")
	}
	for i := range c.File.Client.servers {
		key := c.File.Client.servers[:i+1]
		if n := root.at(key...); f.Editable() && !n.is(table) && !n.is(null) {
			return nil, hint.Errorf("the key %q does not hold servers by name", strings.Join(key, ".")).
				Hint("make it a table with one entry for each server")
		}
	}
	c.saved = c.doc.String()
	return c, nil
}

// byShape tells the client from the file's format and the key of its servers.
func byShape(f File, root *node) Client {
	has := func(key ...string) bool { return root.at(key...).is(table) }
	switch {
	case !f.Editable() && has("extensions"):
		return ByID("goose")
	case !f.Editable():
		return ByID("continue")
	case f.extension() == ".toml":
		return ByID("codex")
	case has("projects"):
		return ByID("claude-code")
	case has("mcpServers"):
	case has("context_servers"):
		return ByID("zed")
	case has("servers"):
		return ByID("vscode")
	case has("mcp", "servers") && !root.at("mcp", "servers", "type").is(text): // VS Code's settings.json
		c := ByID("vscode")
		c.servers = []string{"mcp", "servers"}
		return c
	case has("mcp"):
		return ByID("opencode")
	}
	return unknownClient()
}

// Save writes the edits, if there are any, after copying the old text into
// the folder backups, unless that is "".
func (c *Config) Save(backups string) (backup string, err error) {
	path, edited := c.File.Path, c.doc.String()
	if edited == c.saved {
		return "", nil
	}
	if now, err := read(path); err != nil || now != c.disk {
		return "", cmp.Or(err, hint.Errorf("%q changed while corral was working on it", path).
			Hint("close the client and try again"))
	}
	var owner *syscall.Stat_t
	if info, err := os.Lstat(realPath(path)); err == nil {
		owner = info.Sys().(*syscall.Stat_t)
		switch user := os.Geteuid(); {
		case !info.Mode().IsRegular():
			return "", hint.Errorf("%q is a link to nothing", path).Hint("create its target, or remove the link")
		case info.Mode()&0o200 == 0 || unix.Access(path, unix.W_OK) != nil:
			return "", hint.Errorf("%q is read-only", path).
				Hint("make it writable, or change it where it is generated")
		case user != 0 && user != int(owner.Uid):
			return "", hint.Errorf("%q belongs to another user", path).Hint("run corral as its owner")
		}
		if backups != "" {
			backup, err = backUp(backups, realPath(path), c.disk)
		}
		if err != nil {
			return "", hint.Errorf("cannot back %q up: %w", path, err).
				Hint("check that %q is writable and has room", backups)
		}
	}
	disk := edited
	if strings.HasPrefix(c.disk, bom) {
		disk = bom + disk
	}
	if err := state.WriteFile(path, []byte(disk)); err != nil {
		return "", hint.Errorf("cannot write %q: %w", path, err).
			Hint("check that its folder is writable and has room")
	}
	if owner != nil {
		_ = os.Chown(path, int(owner.Uid), int(owner.Gid)) // fails only for a group that the user is not in
	}
	c.disk, c.saved = disk, edited
	return backup, nil
}

func backUp(dir, path, source string) (string, error) {
	prefix := string(SeriesOf(path)) + "-"
	backup := filepath.Join(dir, prefix+time.Now().UTC().Format("20060102T150405.000000000-")+filepath.Base(path))
	if err := state.WriteFile(backup, []byte(source)); err != nil {
		return "", err
	}
	all := beneath(dir, prefix+"*")
	for _, old := range all[:max(0, len(all)-keptBackups)] {
		if old != backup { // the clock may have gone back
			_ = os.Remove(old) // one too many does no harm
		}
	}
	return backup, nil
}
