package state

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
)

type envFilesRecord struct {
	Paths []string `json:"paths"`
}

func (d Dirs) envFiles() string { return filepath.Join(d.State, "env-files.json") }

// EnvFiles returns the files from which clients take corral's own environment.
// A relative path stands for that path in whichever project is open.
func (d Dirs) EnvFiles() ([]string, error) {
	record, err := Load[envFilesRecord](d.envFiles())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return record.Paths, err
}

// AddEnvFile records a file for EnvFiles, and tells the running servers.
func (d Dirs) AddEnvFile(path string) error {
	defer d.Announce()
	unlock, err := Lock(d.State)
	if err != nil {
		return err
	}
	defer unlock()
	paths, err := d.EnvFiles()
	if err != nil || slices.Contains(paths, path) {
		return err
	}
	return Save(d.envFiles(), envFilesRecord{append(paths, path)})
}
