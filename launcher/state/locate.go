package state

import (
	"maps"
	"os"
	"path/filepath"

	"corral/sandbox/hint"
)

// A base is the folder that holds one of corral's: an XDG variable, and its default beneath HOME.
type base struct{ variable, fallback string }

// bases are in the order of Dirs.Own.
var bases = [...]base{
	{"XDG_CONFIG_HOME", ".config"},
	{"XDG_STATE_HOME", ".local/state"},
	{"XDG_DATA_HOME", ".local/share"},
}

// Locate finds the folders from the environment. It creates nothing.
func Locate() (Dirs, error) {
	home := filepath.Clean(os.Getenv("HOME"))
	if !filepath.IsAbs(home) || home == "/" {
		return Dirs{}, hint.Errorf("HOME does not name a home folder").
			Hint("set HOME to the absolute path of yours")
	}
	return locate(home, os.Getenv), nil
}

func locate(home string, getenv func(string) string) Dirs {
	folder := func(b base) string {
		// XDG has a relative path ignored, like an empty one.
		if given := getenv(b.variable); filepath.IsAbs(given) {
			return filepath.Join(given, "corral")
		}
		return filepath.Join(home, b.fallback, "corral")
	}
	return Dirs{Home: home, Config: folder(bases[0]), State: folder(bases[1]), Data: folder(bases[2])}
}

// Variables returns the XDG settings that are not the default. Clients pass
// none on, so an entry in a client's config has to set them.
func (d Dirs) Variables() map[string]string {
	variables := map[string]string{}
	for i, dir := range d.Own() {
		if parent := filepath.Dir(dir); parent != filepath.Join(d.Home, bases[i].fallback) {
			variables[bases[i].variable] = parent
		}
	}
	return variables
}

// Deciding returns every variable that Locate reads, with the value that leads to these folders.
func (d Dirs) Deciding() map[string]string {
	variables := map[string]string{"HOME": d.Home}
	for i, dir := range d.Own() {
		variables[bases[i].variable] = filepath.Dir(dir)
	}
	return variables
}

// Under returns the folders that corral would find if these variables were set on top of its own.
func (d Dirs) Under(variables map[string]string) Dirs {
	home := d.Home
	if given, set := variables["HOME"]; set {
		home = filepath.Clean(given)
	}
	merged := d.Variables()
	maps.Copy(merged, variables)
	return locate(home, func(name string) string { return merged[name] })
}
