package state

import "path/filepath"

// Login is the record of one remote server's tokens.
func (d Dirs) Login(name string) string { return filepath.Join(d.State, "logins", name+".json") }

// LoginLock is the folder that launchers lock to take turns at one part of a server's login.
func (d Dirs) LoginLock(name, part string) string {
	return filepath.Join(d.State, "logins", ".locks", name, part)
}
