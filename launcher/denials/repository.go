package denials

import (
	"fmt"
	"path/filepath"

	"corral/launcher/access"
	"corral/launcher/audit"
	"corral/launcher/term"
)

// refusedGitFolder returns the .git in which a change was refused, or "". Its hooks and config
// are places of their own, and do not count: naming the .git would not open them.
func (j *Journal) refusedGitFolder(e audit.Event) string {
	if e.Kind != audit.File || keyFor(e.Action) != access.KeyWrite {
		return ""
	}
	place, found := j.reach.Places.Holding(e.Target, access.Runs)
	if !found || filepath.Base(place.Path) != ".git" || place.Path == e.Target {
		return ""
	}
	isOpen := j.reach.Named[place.Path] && j.reach.Writes(place.Path)
	if isOpen || !j.reach.Reads(e.Target) {
		return ""
	}
	return place.Path
}

// workTreeFor returns the grant to suggest for a change that was refused in a .git: its work tree, if that is read-only.
func (j *Journal) workTreeFor(e audit.Event) audit.Allowance {
	gitFolder := j.refusedGitFolder(e)
	if gitFolder == "" {
		return audit.Allowance{}
	}
	tree := audit.Allowance{Key: audit.AllowWrite, Value: filepath.Dir(gitFolder)}
	if !j.reach.Reads(tree.Value) || !j.adviser.OffersFolder(tree) {
		return audit.Allowance{}
	}
	return tree
}

// gitNote gives the command that opens a .git, which no answer to a question does.
func (j *Journal) gitNote(s *Span, names namer) string {
	for _, e := range s.blocked {
		gitFolder := j.refusedGitFolder(e)
		if gitFolder == "" {
			continue
		}
		word := "REPOSITORY/.git"
		if _, whole := names.quote(filepath.Dir(gitFolder)); whole {
			word = term.Command(gitFolder)
		}
		return fmt.Sprintf(speaker+"keeps .git read-only, even in a writable folder. To let it stage and commit, "+
			"but not change hooks or config, the user can run `corral allow %s --write %s` in a terminal.", j.server, word)
	}
	return ""
}
