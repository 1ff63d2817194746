package catalog

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/BurntSushi/toml"
)

// files holds one entry a package, at ECOSYSTEM/NAME.toml.
//
//go:embed npm pypi
var files embed.FS

// An entry says what a package needs beyond what its command line shows. In the lists of
// settings, a name is a flag, a variable, or "" for the arguments that follow no flag.
type entry struct {
	Hosts     []string          `toml:"hosts"`
	Endpoints []string          `toml:"endpoints"` // settings that name a host in place of Hosts
	Variables []string          `toml:"variables"` // passed even if the client's entry lacks them
	Set       map[string]string `toml:"set"`       // unless the client's entry has them
	Secret    secret            `toml:"secret"`    // one of Variables

	Paths     string   `toml:"paths"`     // what a folder among the arguments gets
	Write     []string `toml:"write"`     // settings that name a folder to write in
	Databases []string `toml:"databases"` // settings that name a database file

	// Idle is proposed as limits.idle. It is only for a server whose source shows that it keeps nothing in memory between calls.
	Idle string `toml:"idle"`

	Args    []string `toml:"args"`
	Special string   `toml:"special"` // see specials
	Notes   []string `toml:"notes"`
}

func load(ecosystem, name string) (entry, error) {
	text, err := files.ReadFile(ecosystem + "/" + name + ".toml")
	if err != nil {
		return entry{}, err
	}
	var e entry
	meta, err := toml.Decode(string(text), &e)
	if err != nil {
		return entry{}, err
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return entry{}, fmt.Errorf("unknown key %s", unknown[0])
	}
	return e, nil
}

// Packages returns the names that the catalog has for "npm" or "pypi".
func Packages(ecosystem string) (names []string) {
	for _, pattern := range []string{"/*.toml", "/@*/*.toml"} {
		paths, _ := fs.Glob(files, ecosystem+pattern) // a malformed ecosystem has no names
		for _, path := range paths {
			file := strings.TrimPrefix(path, ecosystem+"/")
			names = append(names, strings.TrimSuffix(file, ".toml"))
		}
	}
	return names
}
