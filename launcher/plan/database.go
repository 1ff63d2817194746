package plan

import (
	"path/filepath"
	"strings"

	"corral/profiles/catalog"
	"corral/sandbox/hint"
)

// companions end the names of the files that a database keeps beside itself.
var companions = [...]string{"-wal", "-shm", "-journal", ".wal"}

// databaseOf returns the database that a real path is or belongs to, or "".
func databaseOf(path string) string {
	if catalog.IsDatabase(path) {
		return path
	}
	for _, ending := range companions {
		if main, ok := strings.CutSuffix(path, ending); ok && catalog.IsDatabase(main) {
			return main
		}
	}
	return ""
}

// keepDatabasesWhole refuses a database without its folder. Its log and its locks
// would be the sandbox's own, so rows would go missing on both sides.
func (p *Plan) keepDatabasesWhole(a *Access) error {
	for _, e := range entries(p.Profile) {
		real := p.Real[e.path]
		folder := filepath.Dir(real)
		readAlone := e.key == keyRead && !a.Reads(folder)
		writtenAlone := e.key == keyWrite && !a.Writes(folder)
		if alone := readAlone || writtenAlone; alone && databaseOf(real) != "" {
			return p.refused(e, hint.Errorf("it is a database, which keeps its newest rows in files beside it").
				Hint("grant its folder instead; if that is your home or holds other things, move it to a folder of its own"))
		}
	}
	return nil
}
