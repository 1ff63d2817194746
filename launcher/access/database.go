package access

import (
	"path/filepath"
	"strings"

	"corral/sandbox/hint"
)

// companions end the names of the files that a database keeps beside itself.
var companions = [...]string{"-wal", "-shm", "-journal", ".wal"}

// inDatabase reports whether a real path is a database, or belongs to one.
func (d Disk) inDatabase(path string) bool {
	if d.IsDatabase(path) {
		return true
	}
	for _, ending := range companions {
		if main, ok := strings.CutSuffix(path, ending); ok && d.IsDatabase(main) {
			return true
		}
	}
	return false
}

// keepDatabasesWhole refuses a database without its folder. Its log and its locks
// would be the sandbox's own, so rows would go missing on both sides.
func (r *Reach) keepDatabasesWhole(request Request) error {
	for _, e := range request.Entries {
		folder := filepath.Dir(e.Real)
		readAlone := e.Key == KeyRead && !r.Reads(folder)
		writtenAlone := e.Key == KeyWrite && !r.Writes(folder)
		alone := readAlone || writtenAlone
		if alone && r.Disk.inDatabase(e.Real) {
			return request.refused(e, hint.Errorf("it is a database, which keeps its newest rows in files beside it").
				Hint("grant its folder instead; if that is your home or holds other things, move it to a folder of its own"))
		}
	}
	return nil
}
