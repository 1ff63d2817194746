package access

import (
	"slices"

	"corral/sandbox"
)

// Withdrawn returns a real path at which the later entries give less than the earlier did.
func Withdrawn(earlier, later []Entry) (path string, found bool) {
	for _, e := range earlier {
		if e.Key == KeyDeny || e.Key == KeyCwd { // these give nothing
			continue
		}
		upgraded := e.Key == KeyRead && has(later, KeyWrite, e.Real)
		if !has(later, e.Key, e.Real) && !upgraded {
			return e.Real, true
		}
	}
	for _, e := range later {
		// A read grant inside a writable folder takes writing away.
		narrows := e.Key == KeyRead && mayWrite(earlier, e.Real) && !has(later, KeyWrite, e.Real)
		takes := e.Key == KeyDeny || narrows
		if takes && !has(earlier, e.Key, e.Real) {
			return e.Real, true
		}
	}
	return "", false
}

func has(entries []Entry, key Key, real string) bool {
	return slices.ContainsFunc(entries, func(e Entry) bool { return e.Key == key && e.Real == real })
}

func mayWrite(entries []Entry, real string) bool {
	return slices.ContainsFunc(entries, func(e Entry) bool { return e.Writable && sandbox.Within(real, e.Real) })
}
