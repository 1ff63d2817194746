package catalog

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"corral/sandbox/hint"
)

const graphVariable = "MEMORY_FILE_PATH"

// Carries returns the files that a server may keep a copy of in its private home, wherever they lie today.
func Carries(s Server) []Carry {
	if e, _ := load(s.Ecosystem, s.Package); e.Special != "memory" { // an unknown package has none
		return nil
	}
	d := draft{server: s, settings: settingsOf(s)}
	return []Carry{d.graph()}
}

// memory finds a place for the graph. The server saves by rename, so it needs a whole folder,
// and by default uses its own package's, which is read-only here.
func (d *draft) memory() {
	file := d.server.Env[graphVariable]
	graph := d.graph()
	if graph.Glob == "" {
		d.Obstacle = hint.Errorf("its %s, %q, leads out of the server's package", graphVariable, file).
			Hint("give the graph's absolute path in the entry")
		return
	}
	if isRooted(file) {
		file = d.resolve(file)
		folder := filepath.Dir(file)
		if d.abbreviate(folder) != "~" && holdsOnly(folder, filepath.Base(file)) {
			d.grantFolder(folder)
			return
		}
		d.note("Saving %s takes its whole folder, which holds other files. "+
			"So the server gets a copy, which `corral unwrap` offers back. "+
			"To share one file, give it a folder of its own.", d.abbreviate(file))
	}
	d.Carry = append(d.Carry, graph)
	d.set(graphVariable, filepath.Join(d.server.Home, graph.To))
	d.note("The graph is kept as %s in the server's private home.", graph.To)
}

// graph says where the bare server keeps its graph, and where the confined one would.
// A relative path that leaves the package gets no Glob.
func (d *draft) graph() Carry {
	file := d.take(graphVariable)
	cache := cmp.Or(d.take("npm_config_cache", "NPM_CONFIG_CACHE"), filepath.Join(d.server.Home, ".npm"))
	graph := Carry{To: ".memory.jsonl"}
	if file != "" { // two graphs must not come to share a profile
		graph.To = fmt.Sprintf(".memory-%08x.jsonl", crc32.ChecksumIEEE([]byte(file)))
	}
	if isRooted(file) {
		graph.Fresh = d.resolve(file)
		graph.Glob = quoteGlob(graph.Fresh)
		return graph
	}
	if file != "" && !filepath.IsLocal(file) {
		return graph
	}
	dist := filepath.Join(quoteGlob(cache), "_npx/*/node_modules", d.server.Package, "dist")
	graph.Glob = filepath.Join(dist, cmp.Or(quoteGlob(file), "memory.json*")) // older versions lack the final "l"
	// Of several installations, only npx knows which it will run.
	if installed, _ := filepath.Glob(dist); len(installed) == 1 {
		graph.Fresh = filepath.Join(installed[0], cmp.Or(file, "memory.jsonl"))
	}
	return graph
}

// holdsOnly reports whether a folder is absent, or has nothing but a file and its backups.
func holdsOnly(folder, file string) bool {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return os.IsNotExist(err)
	}
	return !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), file) })
}
