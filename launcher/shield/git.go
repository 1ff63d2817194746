package shield

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"corral/launcher/access"
)

const (
	maxGitConfig = 256 << 10
	// bytesPerEntry is how much of a config costs the search as much as one entry of a folder.
	bytesPerEntry = 16
	maxIncludes   = 10 // git's own limit on their depth
)

// gitParts are what git runs or obeys in a repository's own folder, whatever that is called.
var gitParts = [...]string{"hooks", "config", "config.worktree", "commondir", "modules", "rebase-merge"}

// gitSigns are the names by which git knows such a folder.
var gitSigns = [...]string{"HEAD", "objects", "commondir"}

// isGitFolder reports whether git would take a folder for a repository's own:
// a .git, a bare repository, or a worktree's part of either.
func isGitFolder(dir string, entries []fs.DirEntry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if !has("HEAD") {
		return filepath.Base(dir) == ".git"
	}
	return has("objects") || has("commondir") || filepath.Base(dir) == ".git"
}

// isGitData reports whether an entry of such a folder is one that git only reads, and rewrites all the time.
func isGitData(entry fs.DirEntry) bool {
	return slices.Contains([]string{"objects", "refs", "logs", "modules"}, entry.Name())
}

// listGitFolder covers the parts that run, and leaves the objects and refs as they are granted.
func (s *search) listGitFolder(dir string) {
	for _, part := range gitParts {
		place, _ := s.Places.Exactly("/.git/"+part, access.Runs)
		place.Path = filepath.Join(dir, part)
		if info, err := os.Lstat(place.Path); err == nil {
			s.noteRuns(place, info.Mode().Type())
		}
	}
	s.readRepository(dir)
}

// readRepository adds the places outside a repository's own folder that it has git run.
func (s *search) readRepository(gitDir string) {
	if s.left.entries < -maxEntries { // a little over the bound, for the repositories of the last folder
		s.cutShort = true
		return
	}
	worktree := filepath.Dir(gitDir)
	// In a submodule or a second worktree, .git is a file that points elsewhere.
	if target, points := strings.CutPrefix(string(readHead(gitDir, 4096)), "gitdir: "); points {
		gitDir = resolve(worktree, strings.TrimSpace(target))
	}
	if common := readHead(filepath.Join(gitDir, "commondir"), 4096); len(common) > 0 {
		gitDir = resolve(gitDir, strings.TrimSpace(string(common)))
	}
	s.readGitConfig(filepath.Join(gitDir, "config"), worktree, 0)
	for _, hooks := range s.relativeHooks {
		s.addHooks(resolve(worktree, hooks))
	}
	s.addLinkedHooks(filepath.Join(gitDir, "hooks"))
}

// gitSetting matches the settings that name a file for git to run or obey, in any section:
// to protect one file too many does no harm.
var gitSetting = regexp.MustCompile(`(?im)^\s*(?:\[[^\]\n]*\]\s*)?(hookspath|fsmonitor|path)\s*=\s*(?:"([^"\n]*)"|([^#;\n]*))`)

// readGitConfig adds what a config names. Worktree is "" for the user's own config.
func (s *search) readGitConfig(config, worktree string, depth int) {
	const mostSettings = 100
	text := readHead(config, maxGitConfig)
	s.left.entries -= len(text) / bytesPerEntry
	for _, match := range gitSetting.FindAllStringSubmatch(string(text), mostSettings) {
		key, value := strings.ToLower(match[1]), match[2]+strings.TrimSpace(match[3])
		if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
			value = filepath.Join(s.Home, rest)
		}
		switch {
		case value == "", key == "fsmonitor" && !strings.Contains(value, "/"):
		case key == "path":
			s.readIncluded(resolve(filepath.Dir(config), value), worktree, depth+1)
		case worktree == "" && !filepath.IsAbs(value):
			s.relativeHooks = append(s.relativeHooks, value)
		default:
			s.addHooks(resolve(worktree, value))
		}
	}
}

func (s *search) readIncluded(config, worktree string, depth int) {
	// Each costs as much as a folder, or configs that include each other would never end.
	if depth > maxIncludes || s.exhausted() {
		return
	}
	s.left.folders--
	s.Places.Add(config, access.Runs, access.GitConfig)
	s.readGitConfig(config, worktree, depth)
}

func (s *search) addHooks(path string) {
	s.Places.Add(path, access.Runs, access.GitHooks)
	s.addLinkedHooks(path)
}

// addLinkedHooks adds the scripts of a project that are linked in as hooks.
func (s *search) addLinkedHooks(dir string) {
	if s.exhausted() {
		return
	}
	entries, _ := readFolder(dir) // most have none
	s.left.entries -= len(entries)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			s.Places.Add(filepath.Join(dir, entry.Name()), access.Runs, access.GitHooks)
		}
	}
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
