package clients

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"corral/launcher/state"
)

// A Series names the backups of one config: it is how their file names start.
type Series string

// SeriesOf returns the series that a config's backups belong to.
func SeriesOf(config string) Series {
	sum := sha256.Sum256([]byte(realPath(config)))
	return Series(fmt.Sprintf("%x", sum[:6]))
}

// A Backup is an earlier form of a config.
type Backup struct {
	Path    string
	Series  Series
	Entries []Entry
}

// Backups reads the configs in a folder of backups.
func Backups(dir string) (backups []Backup) {
	for _, path := range beneath(dir, "*-*") {
		config, err := Open(File{Path: path})
		if err != nil {
			continue // it is no config: each one was parsed before it was backed up
		}
		series, _, _ := strings.Cut(filepath.Base(path), "-")
		backups = append(backups, Backup{Path: path, Series: Series(series), Entries: config.Entries()})
	}
	return backups
}

func backUp(dir, path, source string) (string, error) {
	prefix := string(SeriesOf(path)) + "-"
	backup := filepath.Join(dir, prefix+time.Now().UTC().Format("20060102T150405.000000000-")+filepath.Base(path))
	if err := state.WriteFile(backup, []byte(source)); err != nil {
		return "", err
	}
	all := beneath(dir, prefix+"*")
	for _, old := range all[:max(0, len(all)-keptBackups)] {
		if old != backup { // the clock may have gone back
			_ = os.Remove(old) // one too many does no harm
		}
	}
	return backup, nil
}
