package access

import (
	"slices"

	"corral/sandbox"
	"corral/sandbox/hint"
)

// A Source is a path that a secret comes from, or that decides where it goes.
// A server that holds only a stand-in must not get at the real value through one.
type Source struct {
	Path, What string
	Private    bool // it may hold the value
	Runs       bool // all that is beneath it counts too
}

// Endangers says what the server could do to a source: "read", "change" or "".
func (r *Reach) Endangers(s Source) string {
	real, links, _ := r.Disk.Trace(s.Path) // what is absent could be created
	readable := r.Reads(real) || sandbox.IsSystem(real)
	if s.Private && readable {
		return "read"
	}
	redirectable := slices.ContainsFunc(links, func(l sandbox.Link) bool { return r.Writes(l.Path) })
	partWritable := s.Runs && r.writesBeneath(real)
	if r.Writes(real) || redirectable || partWritable {
		return "change"
	}
	return ""
}

func (r *Reach) writesBeneath(dir string) bool {
	for path, given := range r.Grants {
		if given == sandbox.Write && sandbox.Within(path, dir) {
			return true
		}
	}
	return false
}

func (r *Reach) keepSourcesApart(request Request) error {
	for _, s := range request.Sources {
		if act := r.Endangers(s); act != "" {
			return hint.Errorf("profile %q: the server could %s %q, which is %s", request.Name, act, s.Path, s.What).
				Hint("move it out of the server's grants, or hide its folder with files.deny")
		}
	}
	return nil
}
