package clues

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"corral/profiles/catalog"
)

// A layout is where a server's code lies.
type layout struct {
	name, homepage string // as its manifest gives them
	own            []part
	libraries      []part // all that are installed with it
}

func (r *reader) locate(s Server) (l layout) {
	if s.Install != "" {
		r.addLibraries(&l, part{root: s.Install, path: "."}, s.Package, 2)
	}
	for _, path := range s.Local {
		r.addLocal(&l, path)
	}
	return l
}

// addLocal adds a script, a package's folder, a virtualenv or a node_modules.
func (r *reader) addLocal(l *layout, path string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		l.own = append(l.own, part{root: filepath.Dir(path), path: filepath.Base(path)})
		return
	}
	top := part{root: path, path: "."}
	switch {
	case filepath.Base(path) == "node_modules":
		r.addNodeModules(l, top, "")
	case filepath.Base(path) == "site-packages":
		r.addSitePackages(l, top, "")
	case r.text(top.child("pyvenv.cfg")) != "":
		r.addLibraries(l, top, "", 0)
	default:
		r.addOwnFolder(l, top)
		r.addLibraries(l, top, "", 1)
	}
}

// addLibraries adds what is installed in a folder, or up to depth folders beneath it. The package named main is the server.
func (r *reader) addLibraries(l *layout, dir part, main string, depth int) {
	for _, entry := range r.list(dir) {
		switch name := entry.Name(); {
		case !entry.IsDir():
		case name == "node_modules":
			r.addNodeModules(l, dir.child(name), main)
		case name == "lib":
			for _, python := range r.list(dir.child(name)) {
				r.addSitePackages(l, dir.child(name).child(python.Name()).child("site-packages"), main)
			}
		case depth > 0:
			r.addLibraries(l, dir.child(name), main, depth-1)
		}
	}
}

func (r *reader) addNodeModules(l *layout, modules part, main string) {
	var names []string
	for _, entry := range r.list(modules) {
		if !strings.HasPrefix(entry.Name(), "@") {
			names = append(names, entry.Name())
			continue
		}
		for _, scoped := range r.list(modules.child(entry.Name())) {
			names = append(names, entry.Name()+"/"+scoped.Name())
		}
	}
	for _, name := range names {
		if name == main {
			r.addOwnFolder(l, modules.child(name))
			r.addNodeModules(l, modules.child(name).child("node_modules"), "")
		} else {
			l.libraries = append(l.libraries, modules.child(name))
		}
	}
}

func (r *reader) addOwnFolder(l *layout, dir part) {
	l.own = append(l.own, dir)
	var manifest struct{ Name, Homepage string }
	if json.Unmarshal([]byte(r.text(dir.child("package.json"))), &manifest) == nil {
		l.name = manifest.Name
		l.homepage = manifest.Homepage
		return
	}
	projectName := regexp.MustCompile(`(?m)^name *= *["'](.+)["']`)
	if match := projectName.FindStringSubmatch(r.text(dir.child("pyproject.toml"))); match != nil {
		l.name = match[1]
	}
}

func (r *reader) addSitePackages(l *layout, site part, main string) {
	entries := r.list(site)
	var ownModules []string
	for _, entry := range entries {
		distribution, _, _ := strings.Cut(entry.Name(), "-")
		if strings.HasSuffix(entry.Name(), ".dist-info") && slices.Equal(catalog.WordsOf(distribution), catalog.WordsOf(main)) {
			ownModules = r.readDistribution(l, site.child(entry.Name()))
		}
	}
	for _, entry := range entries {
		isModule := entry.IsDir() || isCode(entry.Name())
		if slices.Contains(ownModules, entry.Name()) {
			l.own = append(l.own, site.child(entry.Name()))
		} else if isModule {
			l.libraries = append(l.libraries, site.child(entry.Name()))
		}
	}
}

// readDistribution notes a Python package's homepage, and returns its top-level modules.
func (r *reader) readDistribution(l *layout, info part) (modules []string) {
	homepage := regexp.MustCompile(`(?im)^(?:Home-page:|Project-URL: *Home-?page,) *(\S+)`)
	if match := homepage.FindStringSubmatch(r.text(info.child("METADATA"))); match != nil {
		l.homepage = match[1]
	}
	for line := range strings.Lines(r.text(info.child("RECORD"))) {
		file, _, _ := strings.Cut(line, ",")
		if top, _, _ := strings.Cut(file, "/"); isCode(file) {
			modules = append(modules, top)
		}
	}
	return slices.Compact(modules)
}
