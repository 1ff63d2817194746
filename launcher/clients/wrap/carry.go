package wrap

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"corral/launcher/term"
	"corral/profiles/catalog"
	"corral/sandbox"
)

// offerData brings what a server had saved into its private home, before its first start there.
// Shown says that the approval has named the files that the proposal carries.
func (w Wrapper) offerData(name string, proposal catalog.Proposal, shown bool) error {
	if proposal.Obstacle != nil {
		return proposal.Obstacle
	}
	home := w.Dirs.PrivateHome(name)
	for _, seed := range proposal.Seeds {
		if err := plant(home, seed); err != nil {
			return fmt.Errorf("cannot write the server's settings: %w", err)
		}
	}
	var o offer
	b := w.border()
	for _, carry := range proposal.Carry {
		if err := w.offerCarry(&o, b, carry, home, shown); err != nil {
			return err
		}
	}
	for _, top := range w.stateOf(proposal.Profile) {
		w.offerState(&o, b, top, home)
	}
	return w.present(o, "It has data from before, which it cannot see from the sandbox:", "Give it a copy?",
		"To be asked again, unwrap it and wrap it again.")
}

// plant replaces a file of settings, or a link that the server has put in its place.
func plant(home string, seed catalog.Seed) error {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	partial := ".corral-" + rand.Text()
	if err := root.WriteFile(partial, []byte(seed.Text), 0o600); err != nil {
		return errors.Join(err, root.Remove(partial))
	}
	return root.Rename(partial, seed.To)
}

// newest returns the match of a pattern that was written last, or "".
func newest(pattern string) (path string) {
	var last time.Time
	matches, _ := filepath.Glob(pattern) // the catalog's patterns are well formed
	for _, match := range matches {
		info, err := os.Stat(match)
		if err == nil && info.Mode().IsRegular() && !isKept(match) && info.ModTime().After(last) {
			path = match
			last = info.ModTime()
		}
	}
	return path
}

// showCarries names the files that a yes to the profile hands to the server.
func (w Wrapper) showCarries(carries []catalog.Carry) {
	for _, carry := range carries {
		if source := newest(carry.Glob); source != "" {
			w.Screen.Item(term.Yellow, "note: ", "It would get a copy of "+w.Dirs.Abbreviate(realPath(source))+".")
		}
	}
}

// offerCarry makes a first copy that was approved with the profile. It asks about
// any other, and about a file from a special place other than npx's packages.
func (w Wrapper) offerCarry(o *offer, b border, carry catalog.Carry, home string, shown bool) error {
	source := newest(carry.Glob)
	if source == "" {
		return nil
	}
	from, why := b.pass(source, true)
	if why != "" {
		w.leave(o, source, why)
		return nil
	}
	t := transfer{from: from, to: dataFile{root: home, name: carry.To}}
	_, special := b.pass(source, false)
	if special != "" && !sandbox.Within(from.path(), realPath(filepath.Join(w.Dirs.Home, ".npm/_npx"))) {
		t.warning = special
	}
	if !shown || t.warning != "" || !t.to.saved().IsZero() {
		w.propose(o, t)
		return nil
	}
	w.Screen.Say(term.Plain, fmt.Sprintf("Copying its data from %s to %s.", w.Dirs.Abbreviate(source), w.Dirs.Abbreviate(t.to.path())))
	return w.copyAll([]transfer{t})
}

// offerState offers the files of one hidden folder, or one hidden file, at the same place in the private home.
func (w Wrapper) offerState(o *offer, b border, top, home string) {
	real, why := b.pass(filepath.Join(w.Dirs.Home, top), false)
	if why != "" {
		return // it is another program's
	}
	files, _, _ := filesIn(real.path()) // the bare server cannot read the rest either
	for _, file := range files {
		if isJournal(filepath.Join(real.path(), file)) || isKept(file) {
			continue
		}
		name := filepath.Join(top, file)
		path := filepath.Join(w.Dirs.Home, name)
		if from, why := b.pass(path, false); why != "" {
			w.leave(o, path, why)
		} else {
			w.propose(o, transfer{from: from, to: dataFile{root: home, name: name}})
		}
	}
}
