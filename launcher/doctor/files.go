package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"corral/launcher/clients/wrap"
	"corral/launcher/pins"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

func (c *checkup) profiles() {
	for _, name := range c.Dirs.Names() {
		resolved, err := plan.Current(c.Dirs, name)
		if err == nil {
			_, err = resolved.Access(c.Dirs, plan.Place{})
		}
		if err == nil {
			_, err = pins.Approved(c.Dirs, name)
		}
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
			stat, open, fix := info.Sys().(*syscall.Stat_t), fs.FileMode(0o077), "go-rwx"
			if top == c.Dirs.Config { // made by hand, and no secret
				if open, fix = 0o022, "go-w"; stat.Gid == stat.Uid { // by convention, a group of the user alone
					open = 0o002
				}
			}
			if int(stat.Uid) != os.Geteuid() && (top != c.Dirs.Config || stat.Uid != 0) {
				c.check("file modes", hint.Errorf("%s is another user's", path).
					Hint("sudo chown -R %d %s", os.Geteuid(), term.Command(path)))
			} else if info.Mode()&open != 0 {
				c.check("file modes", hint.Errorf("%s is open to other users", path).
					Hint("chmod %s %s", fix, term.Command(path)))
			}
			if info.IsDir() && (top == c.Dirs.Data || path != real && filepath.Base(path) == filepath.Base(c.Dirs.Scratch())) {
				return fs.SkipDir
			}
			return nil
		})
	}
	if c.problems == before {
		c.ok("file modes", "no other user can change a profile or read a record")
	}
}

func (c *checkup) entries() {
	wrapped := 0
	for _, s := range c.Inventory() {
		switch {
		case s.State == wrap.Unreadable:
			c.note("clients", s.Note)
		case s.File == "" || s.Profile == "" || s.State == wrap.Disabled:
		case s.State != wrap.Confined:
			c.check("clients", fmt.Errorf("the entry %q in %s: %s", s.Name, c.Dirs.Abbreviate(s.File), s.Note))
		default:
			wrapped++
		}
	}
	c.ok("clients", fmt.Sprint("entries that run through corral: ", wrapped))
}
