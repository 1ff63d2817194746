package state

import "path/filepath"

type foundRecord struct {
	Paths []string `json:"paths"`
}

// FoundRecord lists the special places that were found in one server's grants.
func (d Dirs) FoundRecord(name string) string { return filepath.Join(d.State, "found", name+".json") }

// Found returns what SetFound stored. Without it the search starts afresh.
func (d Dirs) Found(name string) []string {
	record, _ := Load[foundRecord](d.FoundRecord(name))
	return record.Paths
}

// SetFound stores the special places that were found in a server's grants.
func (d Dirs) SetFound(name string, paths []string) error {
	return Save(d.FoundRecord(name), foundRecord{paths})
}
