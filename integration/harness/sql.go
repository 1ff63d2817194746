package harness

import (
	"cmp"
	"path/filepath"
	"strings"
)

// SQL runs statements with psql in the PostgreSQL database at url, and returns the rows, one a line.
func (u *User) SQL(url, statements string) string {
	u.T.Helper()
	root := cmp.Or(suite.Fixtures["postgres"], "/")
	psql := filepath.Join(postgresBin(root), "psql")
	libraries, _ := filepath.Glob(filepath.Join(root, "usr/lib/*-linux-gnu"))
	return u.MustRun("env", "LD_LIBRARY_PATH="+strings.Join(libraries, ":"), psql, "-XAt", "-c", statements, url)
}
