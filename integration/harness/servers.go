package harness

import (
	"cmp"
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A ToolCall is a call to make, and what must come of it.
type ToolCall struct {
	Tool, Arguments string
	Want            string // part of the result's text
	Fails           bool
}

// A RealServer is a published server, set up for one user.
type RealServer struct {
	Command []string
	Access  string // the profile, less its command
	Calls   []ToolCall
}

// NPMServer returns the program of @modelcontextprotocol/server-NAME.
func NPMServer(t testing.TB, name string) string {
	t.Helper()
	return Fixture(t, "servers", "node_modules/.bin/mcp-server-"+name)
}

// Install writes the server's profile and approves it.
func (s RealServer) Install(u *User, name string) {
	u.T.Helper()
	u.Profile(name, fmt.Sprintf("command = %s\n%s\n", ToJSON(s.Command), s.Access))
	u.Approve(name)
}

// StartPostgres runs a new database cluster on port 5432 of addr until the test ends.
func StartPostgres(t testing.TB, addr netip.Addr, role, password string) {
	root := cmp.Or(suite.Fixtures["postgres"], "/")
	bin := postgresBin(root)
	u := NewUser(t)
	if root != "/" {
		libraries, _ := filepath.Glob(filepath.Join(root, "usr/lib/*-linux-gnu"))
		u.Setenv("LD_LIBRARY_PATH", strings.Join(libraries, ":"))
	}
	u.Setenv("PGDATA", u.Path("data"))
	u.MustRun(bin+"/initdb", "--no-sync", "--username", role, "--pwfile", u.Write("password", password))
	u.Write("data/pg_hba.conf", "host all all all scram-sha-256\n")

	server := u.StartCommand(bin+"/postgres", "-h", addr.String(), "-k", "")
	t.Cleanup(func() { NoError(t, server.Cmd.Process.Signal(syscall.SIGINT)) })
	Eventually(t, "PostgreSQL starts", func() bool { return strings.Contains(server.Stderr(), "ready to accept connections") })
}
