package access

import (
	"fmt"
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
		return fmt.Sprintf("a grant could change %s, so you must name %s in files.write yourself", place.What, place.Path)
	}
	if strings.HasPrefix(path, f.Home+"/.") {
		return "hidden files in your home often hold code that other programs run"
	}
	return ""
}
