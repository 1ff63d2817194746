package wrap

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"corral/launcher/term"
	"corral/profiles/catalog"
)

// offerBack offers what a server saved in its private home at the places where it looks unconfined.
// The files are the server's own writing, so none goes where another program would run or trust it.
func (w Wrapper) offerBack(name string, carries []catalog.Carry, again string) error {
	home := w.Dirs.PrivateHome(name)
	files, unread, _ := filesIn(home)
	var o offer
	for _, folder := range unread {
		w.leave(&o, filepath.Join(home, folder), "it cannot be read")
	}
	b := w.border()
	running := w.Dirs.IsRunning(name)
	for _, file := range files {
		if isJournal(filepath.Join(home, file)) || isKept(file) || isSeed(file) {
			continue
		}
		from := dataFile{root: home, name: file}
		target := filepath.Join(w.Dirs.Home, file)
		i := slices.IndexFunc(carries, func(c catalog.Carry) bool { return c.To == file })
		if i >= 0 {
			target = cmp.Or(newest(carries[i].Glob), carries[i].Fresh)
		}
		if target == "" {
			w.leave(&o, from.path(), "where the server would look for it is not known; set MEMORY_FILE_PATH in the entry to this file")
			continue
		}
		to, why := b.pass(target, i >= 0)
		switch {
		case why != "":
			w.leave(&o, from.path(), why)
		case from.isProgram(), to.isProgram():
			w.leave(&o, from.path(), "it is a program, or would replace one")
		case running && catalog.IsDatabase(from.path()):
			w.leave(&o, from.path(), "it is a database that may be in use")
		default:
			w.propose(&o, transfer{from: from, to: to})
		}
	}
	if running {
		w.Screen.Say(term.Yellow, fmt.Sprintf("%q still runs confined, and may save more. Quit its client, and then run: %s", name, again))
	}
	title := fmt.Sprintf("%q saved these while it was wrapped, and does not see them unconfined:", name)
	return w.present(o, title, "Copy them back?", "They stay where they are. To get them, run: "+again)
}

// isSeed reports whether a file of a private home is corral's copy of the user's settings.
func isSeed(file string) bool { return file == catalog.GitSeed }
