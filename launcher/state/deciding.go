package state

import "path/filepath"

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
	found := Dirs{Home: d.Home}
	if home, set := variables["HOME"]; set {
		found.Home = filepath.Clean(home)
	}
	own := d.Variables()
	for i, dir := range []*string{&found.Config, &found.State, &found.Data} {
		base, set := variables[bases[i].variable]
		if !set {
			base = own[bases[i].variable]
		}
		if !filepath.IsAbs(base) {
			base = filepath.Join(found.Home, bases[i].fallback)
		}
		*dir = filepath.Join(base, "corral")
	}
	return found
}
