package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"corral/launcher/clients/wrap"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

func (c *checkup) profiles() {
	for _, name := range c.Dirs.Names() {
		_, err := wrap.CheckApproved(c.Dirs, name)
		if c.check("profile", err) {
			c.ok("profile", name+" is approved as it stands")
		}
	}
}

// modes looks for what lets another user change a profile or read a record. It
// leaves alone what servers and their packages keep.
func (c *checkup) modes() {
	before := c.problems
	for _, top := range c.Dirs.Own() {
		real, _ := filepath.EvalSymlinks(top) // one that is not there yet has no mode
		_ = filepath.WalkDir(real, func(path string, _ fs.DirEntry, _ error) error {
			info, err := os.Stat(path)
			if err != nil {
				return nil
			}
			c.check("file modes", checkMode(path, info, top == c.Dirs.Config))
			isScratch := path != real && filepath.Base(path) == filepath.Base(c.Dirs.Scratch())
			holdsServersFiles := top == c.Dirs.Data || isScratch
			if info.IsDir() && holdsServersFiles {
				return fs.SkipDir
			}
			return nil
		})
	}
	if c.problems == before {
		c.ok("file modes", "no other user can change a profile or read a record")
	}
}

// checkMode is milder with the config folder, which is made by hand or by root, and holds no secret.
func checkMode(path string, info fs.FileInfo, inConfig bool) error {
	stat := info.Sys().(*syscall.Stat_t)
	rootsConfig := inConfig && stat.Uid == 0
	if int(stat.Uid) != os.Geteuid() && !rootsConfig {
		return hint.Errorf("%s is another user's", path).Hint("sudo chown -R %d %s", os.Geteuid(), term.Command(path))
	}
	forbidden := fs.FileMode(0o077)
	fix := "go-rwx"
	if inConfig {
		forbidden = 0o022
		fix = "go-w"
	}
	if inConfig && stat.Gid == stat.Uid { // by convention, a group of the user alone
		forbidden = 0o002
	}
	if info.Mode()&forbidden != 0 {
		return hint.Errorf("%s is open to other users", path).Hint("chmod %s %s", fix, term.Command(path))
	}
	return nil
}

func (c *checkup) entries() {
	wrapped := 0
	for _, s := range c.Inventory() {
		runsCorral := s.File != "" && s.Profile != "" && s.State != wrap.Disabled
		switch {
		case s.State == wrap.Unreadable:
			c.note("clients", s.Note)
		case runsCorral && s.State == wrap.Confined:
			wrapped++
		case runsCorral:
			c.check("clients", fmt.Errorf("the entry %q in %s: %s", s.Name, c.Dirs.Abbreviate(s.File), s.Note))
		}
	}
	c.ok("clients", fmt.Sprint("entries that run through corral: ", wrapped))
}
