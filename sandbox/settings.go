package sandbox

import (
	"encoding/xml"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// systemSettings are files that tools need and that can also hold credentials.
// Unless such a file is granted, the command gets a copy with only what is known to be harmless.
var systemSettings = [...]struct {
	path     string
	harmless func(text string) string
}{
	{"/etc/gitconfig", harmlessGitConfig},
	{"/etc/maven/settings.xml", harmlessMavenSettings},
}

// settingsSteps returns the copies for those files of which the layout says nothing.
func (l layout) settingsSteps() (steps []step) {
	for _, file := range systemSettings {
		if l.at(file.path).path != "/" {
			continue
		}
		if text, err := os.ReadFile(file.path); err == nil {
			steps = append(steps, step{Path: rawPath(file.path), Text: file.harmless(string(text)), Own: true})
		}
	}
	return steps
}

// harmlessGitKeys are by section. None takes a URL, a header or a command.
var harmlessGitKeys = map[string]string{
	"core":  "autocrlf eol safecrlf filemode ignorecase symlinks quotepath whitespace abbrev",
	"diff":  "algorithm renames",
	"fetch": "prune",
	"init":  "defaultbranch",
	"merge": "ff conflictstyle",
	"pull":  "ff rebase",
	"push":  "default autosetupremote",
	"safe":  "directory barerepository",
	"user":  "name email",
}

// harmlessGitConfig keeps the harmless keys that are written plainly, each on one line.
func harmlessGitConfig(text string) string {
	// A heading, a setting, or both, and then perhaps a comment.
	plain := regexp.MustCompile(`^\s*(?:\[(\w+)\])?\s*(?:(\w+)\s*(=(?:[^"\\#;]|"[^"\\]*")*)?)?(?:[#;].*)?$`)
	kept := "# corral's copy, with only the settings that can hold no credential\n"
	section := ""
	continued := false
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line = strings.TrimRight(line, "\r\n")
		partOfValue := continued
		continued = strings.HasSuffix(line, `\`)
		match := plain.FindStringSubmatch(line)
		if partOfValue || match == nil {
			if strings.Contains(line, "[") { // it may begin a section of any other kind
				section = ""
			}
			continue
		}
		heading, key, value := strings.ToLower(match[1]), strings.ToLower(match[2]), match[3]
		if heading != "" {
			section = heading
		}
		if slices.Contains(strings.Fields(harmlessGitKeys[section]), key) {
			kept += fmt.Sprintf("[%s]\n\t%s %s\n", section, key, strings.TrimSpace(value))
		}
	}
	return kept
}

type mavenSettings struct {
	XMLName xml.Name      `xml:"settings"`
	Mirrors []mavenMirror `xml:"mirrors>mirror"`
}

type mavenMirror struct {
	ID      string `xml:"id"`
	Of      string `xml:"mirrorOf"`
	URL     string `xml:"url"`
	Blocked bool   `xml:"blocked,omitempty"`
}

// usualMirrorFolders are the names that repository managers and public mirrors give their paths. Any other may be a token.
const usualMirrorFolders = "artifactory central content groups libs-release libs-snapshot m2 maven maven-central maven-public " +
	"maven-releases maven-snapshots maven2 nexus public releases repo repositories repository snapshots"

// mayHoldToken reports whether a mirror's URL has more than a host, a port and a path of usual names.
func (m mavenMirror) mayHoldToken() bool {
	plain := regexp.MustCompile(`^https?://[A-Za-z0-9.-]+(?::[0-9]+)?(/.*)?$`)
	match := plain.FindStringSubmatch(strings.TrimSpace(m.URL))
	if match == nil {
		return true
	}
	return slices.ContainsFunc(strings.Split(match[1], "/"), func(name string) bool {
		return name != "" && !slices.Contains(strings.Fields(usualMirrorFolders), name)
	})
}

// harmlessMavenSettings keeps the mirrors whose URL can hold no token.
func harmlessMavenSettings(text string) string {
	var settings mavenSettings
	_ = xml.Unmarshal([]byte(text), &settings) // what cannot be read is left out
	settings.Mirrors = slices.DeleteFunc(settings.Mirrors, mavenMirror.mayHoldToken)
	kept, _ := xml.Marshal(settings) // it has only strings and a bool
	return string(kept) + "\n"
}
