package catalog

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"corral/sandbox/ondisk"
)

const (
	// excluding matches a word of a flag or a variable whose values the server is to keep away from.
	excluding = `^(exclu\w*|ignor\w*|den(y|ie)\w*|block(ed|lists?|ing)?|blacklist\w*|disallow\w*|forbid\w*|prohibit\w*|` +
		`reject\w*|skip\w*|omit\w*|except|without|avoid|hide|ban|banned|bypass|offlimits|noproxy)$`
	// switchEnding matches the last word of a flag such as --ignore-case, which takes no value.
	switchEnding = `^(case|errors|warnings|hidden|dotfiles|robots|txt|workers|ads|validation|verify|checks?|auth|ssl|tls|scripts)$`
	// listFile matches a name whose value is a file of exclusions, which the server has to read.
	listFile = `(from|list (file|path))$`
)

// excludes reports whether a setting under that name is an exclusion.
func excludes(name string, s setting) bool {
	words := WordsOf(name)
	if len(words) == 0 {
		return false
	}
	// --no-cache is a switch, and what follows it is not its value.
	ownValue := s.variable || s.joined
	if slices.Contains(words, "no") || slices.Contains(words, "not") {
		return ownValue || slices.Contains(words, "proxy")
	}
	if !ownValue && regexp.MustCompile(switchEnding).MatchString(words[len(words)-1]) {
		return false
	}
	if regexp.MustCompile(listFile).MatchString(strings.Join(words, " ")) {
		return false
	}
	// A file such as .gitignore is a list of exclusions too.
	if base := filepath.Base(s.value); strings.HasPrefix(base, ".") && strings.HasSuffix(base, "ignore") {
		return false
	}
	return slices.ContainsFunc(words, regexp.MustCompile(excluding).MatchString)
}

// takeExclusions keeps what the entry excludes from every rule that grants, and returns the paths among it.
func (d *draft) takeExclusions() (paths []string) {
	namesPath := false
	d.settings = slices.DeleteFunc(d.settings, func(s setting) bool {
		if !excludes(cmp.Or(s.name, s.follows), s) {
			return false
		}
		// In `--exclude ~/p/private ~/p` the list has ended: nobody excludes a folder and a part of it.
		path := d.resolve(s.value)
		holds := func(excluded string) bool { return excluded != path && within(excluded, path) }
		if s.name == "" && slices.ContainsFunc(paths, holds) {
			return false
		}
		namesPath = namesPath || strings.Contains(s.value, "/")
		paths = append(paths, d.pathsIn(s.value)...)
		return true
	})
	if namesPath {
		d.note("What follows a name such as --exclude or --blocked, up to the next flag, is not granted.")
	}
	return paths
}

// pathsIn returns the paths that exist in one value, which may be a list.
func (d *draft) pathsIn(value string) (paths []string) {
	items := []string{value}
	// A space may part two paths or lie within one, so both readings are tried.
	for _, separators := range []string{`,;:"[]`, `,;:"[] `} {
		items = append(items, strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(separators, r) })...)
	}
	for _, item := range items {
		item = strings.TrimSpace(item)
		if item == "" || !looksLikePath(setting{value: item}) {
			continue
		}
		path := d.resolve(strings.TrimSuffix(strings.TrimSuffix(item, "/**"), "/*"))
		if ondisk.Exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// exclude denies each path that lies inside a grant, and takes back a grant of the path itself.
func (d *draft) exclude(paths []string) {
	files := &d.Profile.Files
	for _, path := range paths {
		isPath := func(granted string) bool { return d.resolve(granted) == path }
		files.Read = slices.DeleteFunc(files.Read, isPath)
		files.Write = slices.DeleteFunc(files.Write, isPath)

		grants := slices.Concat(files.Read, files.Write)
		if d.server.Cwd != "" && !within(d.server.Home, d.server.Cwd) {
			grants = append(grants, d.server.Cwd) // it may be granted as the server's own folder
		}
		inGrant := slices.ContainsFunc(grants, func(granted string) bool { return within(path, d.resolve(granted)) })
		holdsGrant := slices.ContainsFunc(grants, func(granted string) bool { return within(d.resolve(granted), path) })
		if inGrant && !holdsGrant {
			d.grant(&files.Deny, path)
		}
	}
}
