package adopt

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"corral/launcher/display"
	"corral/profiles/catalog"
)

// offerData brings what a server had saved into its private home, before its first start there.
func (a Adopter) offerData(name string, proposal catalog.Proposal) error {
	for _, carry := range proposal.Carry {
		if err := a.carry(name, carry); err != nil {
			return fmt.Errorf("cannot carry the server's data over: %w", err)
		}
	}
	return nil
}

// carry copies data that a server kept in its package into its private home.
func (a Adopter) carry(name string, c catalog.Carry) error {
	var source string
	var newest fs.FileInfo
	matches, _ := filepath.Glob(c.Glob) // the catalog's patterns are well formed
	for _, match := range matches {
		if info, err := os.Lstat(match); err == nil && info.Mode().IsRegular() && (newest == nil || info.ModTime().After(newest.ModTime())) {
			source, newest = match, info
		}
	}
	if newest == nil {
		return nil
	}
	home := a.Dirs.PrivateHome(name)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(c.To); err == nil {
		a.Screen.Say(display.Plain, fmt.Sprintf("It keeps the data in its own home; %s is left as it is.", a.Dirs.Abbreviate(source)))
		return nil
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	a.Screen.Say(display.Plain, fmt.Sprintf("Copying its data from %s to %s.", a.Dirs.Abbreviate(source), a.Dirs.Abbreviate(filepath.Join(home, c.To))))
	partial := c.To + ".partial"
	_ = root.Remove(partial) // left by a crash, or by the server
	if err := errors.Join(root.MkdirAll(filepath.Dir(c.To), 0o700), root.WriteFile(partial, data, 0o600)); err != nil {
		return err
	}
	return root.Rename(partial, c.To)
}
