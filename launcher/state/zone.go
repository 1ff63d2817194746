package state

import (
	"errors"
	"io/fs"
	"path/filepath"
)

type zoneRecord struct {
	Zone string `json:"zone"`
}

func (d Dirs) zone() string { return filepath.Join(d.State, "zone.json") }

// Zone returns the chosen zone, or "" if all are on.
func (d Dirs) Zone() (string, error) {
	record, err := Load[zoneRecord](d.zone())
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return record.Zone, err
}

// SetZone chooses a zone, and tells the running servers.
func (d Dirs) SetZone(zone string) error {
	defer d.Announce()
	return Save(d.zone(), zoneRecord{zone})
}
