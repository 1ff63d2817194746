package catalog

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

// These match a setting's name, as its words with a space between them.
const (
	// ownFiles is the name of a place for what the server itself makes: DATA_DIR, --storage-path, MEMORY_BANK_ROOT.
	ownFiles = `\b(data|state|storage|persist|persistence|out|outputs?|cache|logs?|memory|memory bank|downloads?)` +
		`( ?(dir|directory|folder|root|base|home|file|path|location))*$`
	// othersFiles takes that back: INPUT_DATA_DIR, XDG_DATA_HOME, --no-cache.
	othersFiles = `\b(input|source|src|import|read|readonly|seed|sample|training|test|reference|xdg|no)\b`
	folderName  = `(dir|directory|folder|root|home)( path)?$`
)

func (s setting) isNamed(pattern string) bool {
	return regexp.MustCompile(pattern).MatchString(strings.Join(WordsOf(s.name), " "))
}

// holdsOwnFiles reports whether a setting, by its name, says where the server keeps what it makes.
func (d *draft) holdsOwnFiles(s setting) bool {
	return s.isNamed(ownFiles) && !s.isNamed(othersFiles) && !d.asksForReadOnly()
}

// isNewOwnFolder reports whether an absent path is a folder in the home that the server would make for its own files.
func (d *draft) isNewOwnFolder(s setting, path string) bool {
	isPlain := isRooted(s.value) && !slices.Contains(strings.Split(s.value, "/"), "..")
	return isPlain && within(path, d.server.Home) && s.isNamed(folderName) && d.holdsOwnFiles(s)
}

// isInputFile reports whether a setting such as --data names a file that is there already, and so more likely the user's.
func (s setting) isInputFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && s.isNamed(`\bdata\b`)
}
