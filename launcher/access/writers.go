package access

import "corral/sandbox"

// A Writer is one place that a server can write, now or at some launch.
type Writer struct {
	Who  string // as a sentence names it: the server "notes"
	Path string // a real path
}

// Writers are all the places that any server can write.
type Writers struct {
	Home   string // a real path
	Places []Writer
}

// Who names someone who can write a real path, or returns "".
func (w Writers) Who(path string) string {
	for _, place := range w.Places {
		if sandbox.Within(path, place.Path) && !leftOut(path, place.Path, w.Home) {
			return place.Who
		}
	}
	return ""
}
