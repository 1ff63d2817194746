package shield

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"corral/launcher/access"
	"corral/sandbox"
)

// settleTime is how long a server may go on filling what it has planted, unless
// its call ends first. Moving it at once would cut the work in two.
const settleTime = time.Second

// An identity tells one file from another of the same name. Zero is no file.
// The number alone would not do: a cover goes with its file, and the next file made may get the same one.
type identity struct {
	device, inode uint64
	born          unix.StatxTimestamp
}

func identify(path string) identity {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_INO|unix.STATX_BTIME, &stat) != nil {
		return identity{}
	}
	return identity{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino, stat.Btime}
}

func isRegular(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}

// cover decides the mount that keeps a place out of reach.
func (s *Shield) cover(place access.Place) {
	info, err := os.Lstat(place.Path)
	if err != nil || s.covers.Hides(place.Path) {
		return
	}
	switch {
	case place.Is(access.Secret):
		s.covers[place.Path] = sandbox.Hidden
	case info.Mode().Type() == os.ModeSymlink:
		s.covers[place.Path] = sandbox.Fixed
	default:
		s.covers[place.Path] = sandbox.Read
	}
}

// pinIdentities notes what each mount is about to show. A mount holds on to a
// file and not to its name: when the host puts another there, a grant goes on
// showing the old one, and a cover falls off.
func (s *Shield) pinIdentities() {
	s.mounted, s.onTheWay = map[string]identity{}, map[string]bool{}
	s.coveredFiles = map[identity]bool{}
	s.loneFiles = map[string]bool{}
	for path := range s.covers {
		s.coveredFiles[identify(path)] = true
	}
	paths := slices.Clone(s.scope.Absent)
	for path, given := range s.grants {
		above, nested := s.grants.At(filepath.Dir(path))
		ownMount := !nested || above.Access != given
		// A program goes on with the code that it started from, as it does bare.
		if ownMount && !s.scope.Needs[path] {
			paths = append(paths, path)
			s.loneFiles[path] = !nested && given != sandbox.Hidden && isRegular(path)
		}
	}
	for _, path := range paths {
		for dir := path; dir != "/" && !s.onTheWay[dir]; dir = filepath.Dir(dir) {
			s.onTheWay[dir] = true
			s.events.watch(filepath.Dir(dir))
		}
		s.mounted[path] = identify(path)
	}
}

// look takes in what has happened since the last look.
func (s *Shield) look() {
	if s.closed {
		return
	}
	events, missed := s.events.read()
	changed, recheck := maps.Clone(s.search.locked), missed
	if missed {
		changed = maps.Clone(s.search.seen)
	}
	for _, e := range events {
		recheck = recheck || s.onTheWay[e.path]
		if e.folder && e.renamedOrRemoved {
			s.search.forget(e.path)
		}
		if e.fromOutside && s.search.seen[filepath.Dir(e.path)] && s.matters(e) {
			const most = 100
			s.carried = append(s.carried[max(0, len(s.carried)-most):], e.path)
		}
		if dir := filepath.Dir(e.path); s.search.seen[dir] && s.matters(e) {
			changed[dir] = true
		}
	}
	if recheck {
		s.checkMounts()
	}
	if len(changed) == 0 && len(s.undecided) == 0 {
		return
	}
	places := slices.Concat(s.undecided, s.search.again(slices.Sorted(maps.Keys(changed))))
	s.undecided = nil
	judged := map[string]bool{}
	for _, place := range places {
		if !judged[place.Path] {
			judged[place.Path] = true
			s.judge(place)
		}
	}
}

// matters spares a folder from being listed again for every file that a build writes.
func (s *Shield) matters(e event) bool {
	name := filepath.Base(e.path)
	_, special := s.search.Places.Exactly(e.path, access.Secret|access.Runs)
	return special || e.folder || slices.Contains(gitSigns[:], name) || slices.Contains(gitParts[:], name)
}

func (s *Shield) checkMounts() {
	for path, was := range s.mounted {
		now := identify(path)
		if now == was {
			continue
		}
		change := Change{Path: path, Named: s.scope.Named[path], What: "was replaced on the host"}
		if now == (identity{}) {
			change.What = "was moved or removed on the host"
		}
		if s.loneFiles[path] {
			s.server.Replaced(change)
		} else {
			s.turnStale(change)
		}
	}
}

func (s *Shield) turnStale(change Change) {
	if !s.stale {
		s.stale = true
		s.server.Stale(change)
	}
}

// judge deals with a special place that a search has found while the server runs.
func (s *Shield) judge(place access.Place) {
	if s.isOutOfReach(place) || place.What == unsearchable {
		return
	}
	run := run{began: s.raised, lastWrite: s.server.LastWrite()}
	switch origin := run.originOf(place.Path, s.arrivalOf(place)); {
	case origin == nobodyYet:
		s.awaitContents(place)
	case origin == theHost, !s.grants.Writes(place.Path) && place.Is(access.Secret):
		s.turnStale(Change{Path: place.Path, What: "is new on the host, and holds " + place.What})
		s.undecided = append(s.undecided, place) // the server may yet write it before it has stopped
	case place.Is(access.Runs):
		s.planted[place.Path] = place
		s.settleSoon()
	}
}

func (s *Shield) arrivalOf(place access.Place) arrival {
	// The server cannot rename onto a cover. And it gains nothing by calling an old file a secret.
	if _, wasCovered := s.mounted[place.Path]; wasCovered || place.Is(access.Secret) {
		return byTheHost
	}
	if slices.ContainsFunc(s.carried, func(path string) bool { return sandbox.Within(place.Path, path) }) {
		return fromOutside
	}
	return unknown
}

// isOutOfReach reports whether a place is under a cover, or has gone again.
// A cover stays on its file when the host renames a folder above it.
func (s *Shield) isOutOfReach(place access.Place) bool {
	now := identify(place.Path)
	if now == (identity{}) || s.coveredFiles[now] {
		return true
	}
	if _, replaced := s.covers[place.Path]; replaced {
		return false
	}
	if place.Is(access.Secret) {
		return !s.grants.Reads(place.Path)
	}
	return !s.grants.Writes(place.Path)
}

func (s *Shield) settleSoon() {
	if s.settling != nil {
		return
	}
	s.settling = time.AfterFunc(settleTime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.settling = nil
		s.setAsidePlanted()
	})
}

// awaitContents watches an empty folder, which is in force for nobody until a file is in it.
func (s *Shield) awaitContents(place access.Place) {
	s.undecided = append(s.undecided, place)
	_, folders := partsOf(place.Path)
	for _, dir := range folders {
		s.events.watch(dir)
	}
}
