package access

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"corral/sandbox"
)

// actingSockets are parts of the paths of sockets whose service acts as the user.
var actingSockets = [...]string{"agent", "ssh", "X11", "wayland", "tmux", "screen", "keyring", "/run/user/"}

// Objection says why corral never suggests such a grant of a real path, or returns "".
// A user can still name most such paths; a server must not be able to put one in their mouth.
func (f Fence) Objection(path string, access sandbox.Access) string {
	if err := f.Refuse(path, access); err != nil {
		return "it cannot be granted: " + err.Error()
	}
	if place, ok := f.Places.Overlapping(path, Secret); ok && place.Mark == "" {
		return "a grant would give away " + place.What
	}
	inPath := func(part string) bool { return strings.Contains(path, part) }
	if access == sandbox.Connect && slices.ContainsFunc(actingSockets[:], inPath) {
		return "that socket would let it act as you"
	}
	if access != sandbox.Write {
		return ""
	}
	if place, ok := f.Places.Holding(path, Runs); ok {
		return fmt.Sprintf("a grant could change %s, so it is given only if you name %s to `corral allow --write`", place.What, place.Path)
	}
	if strings.HasPrefix(path, f.Home+"/.") {
		return "hidden files in your home often hold code that other programs run"
	}
	return ""
}

// Offer returns the path to add under key so that path is granted. If none is
// suggested it returns "", and a reason where there is one to tell.
func (r *Reach) Offer(key Key, path string) (offered, why string) {
	real, _, err := r.Disk.Trace(path)
	if err != nil {
		return "", ""
	}
	if r.Disk.inDatabase(real) {
		real = filepath.Dir(real)
		path = real
		if real == r.Home {
			return "", "a database works only with its folder, so move it out of the top of your home"
		}
	}
	if why := r.Objection(real, key.access()); why != "" {
		return "", why
	}
	if what := r.Credential(real); what != "" {
		return "", "a grant would give away " + what
	}
	kind, err := r.Disk.Type(real)
	if err != nil {
		return "", ""
	}
	if key != KeySockets && !isFileOrFolder(kind) {
		return "", ""
	}
	return path, ""
}

// OffersFolder reports whether to suggest a folder that the server did not ask for as a whole.
func (r *Reach) OffersFolder(key Key, dir string) bool {
	if strings.Count(dir, "/") < 2 { // /etc, /var and the like hold far more than siblings
		return false
	}
	if offered, _ := r.Offer(key, dir); offered == "" {
		return false
	}
	entries, _ := r.Disk.List(dir) // Offer refuses what is not there
	isCredential := func(e fs.DirEntry) bool { return r.Credential(filepath.Join(dir, e.Name())) != "" }
	return !slices.ContainsFunc(entries, isCredential)
}
