package integration

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestFilesystemServer(t *testing.T) {
	t.Parallel()
	program := npmServer(t, "filesystem")
	withEachSDK(t, legacy, func(u *user) realServer {
		u.write("notes/todo.txt", "buy milk")
		u.write("manuals/oven.txt", "preheat")
		u.write("diary/monday.txt", "private")
		return realServer{
			// The server itself would serve the whole home, so each failure below is corral's doing.
			command: []string{program, u.home},
			access:  `files = { write = ["~/notes"], read = ["~/manuals"] }`,
			calls: []toolCall{
				{Tool: "read_text_file", Arguments: `{"path":"~/notes/todo.txt"}`, want: "buy milk"},
				{Tool: "write_file", Arguments: `{"path":"~/notes/todo.txt","content":"buy oats"}`},
				{Tool: "create_directory", Arguments: `{"path":"~/notes/done"}`},
				{Tool: "move_file", Arguments: `{"source":"~/notes/todo.txt","destination":"~/notes/done/todo.txt"}`},
				{Tool: "read_text_file", Arguments: `{"path":"~/manuals/oven.txt"}`, want: "preheat"},
				{Tool: "write_file", Arguments: `{"path":"~/manuals/oven.txt","content":"x"}`, want: "EROFS", fails: true},
				{Tool: "read_text_file", Arguments: `{"path":"~/diary/monday.txt"}`, fails: true},
			},
		}
	}, func(u *user) {
		if got := u.read("notes/done/todo.txt"); got != "buy oats" {
			u.t.Errorf("the moved file holds %q", got)
		}
	})
}

func TestEverythingServer(t *testing.T) {
	t.Parallel()
	program := npmServer(t, "everything")
	withEachSDK(t, legacy, func(*user) realServer {
		return realServer{
			command: []string{program},
			access:  `env.set = { GREETING = "from the profile" }`,
			calls: []toolCall{
				{Tool: "echo", Arguments: `{"message":"héllo 🐎"}`, want: "héllo 🐎"},
				{Tool: "get-env", Arguments: `{}`, want: "from the profile"},
				{Tool: "get-tiny-image", Arguments: `{}`, want: "image"},
				{Tool: "get-structured-content", Arguments: `{"location":"Chicago"}`, want: "temperature"},
				{Tool: "trigger-long-running-operation", Arguments: `{"duration":0.1,"steps":2}`, want: "completed"},
			},
		}
	}, nil)
}

// This server uses Node's fetch, which ignores proxy variables.
func TestBraveSearchServer(t *testing.T) {
	t.Parallel()
	program := npmServer(t, "brave-search")
	internet.serve(t, "api.search.brave.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"web":{"results":[{"title":"%s, found with %s"}]}}`, r.FormValue("q"), r.Header.Get("X-Subscription-Token"))
	}))
	withEachSDK(t, "2024-11-05", func(u *user) realServer {
		u.trustCA()
		u.setenv("BRAVE_API_KEY", "dummy-key")
		return realServer{
			command: []string{program},
			access: `network.allow = ["api.search.brave.com"]
				env.pass = ["BRAVE_API_KEY"]`,
			calls: []toolCall{{Tool: "brave_web_search", Arguments: `{"query":"horses"}`, want: "horses, found with dummy-key"}},
		}
	}, nil)
}

func TestPostgresServer(t *testing.T) {
	t.Parallel()
	program := npmServer(t, "postgres")
	addr := internet.address(t, privateV4)
	internet.register("db.postgres.example", addr)
	startPostgres(t, addr, "app", "dummy-password")
	const url = "postgresql://app:dummy-password@db.postgres.example/postgres"
	withEachSDK(t, "2024-11-05", func(*user) realServer {
		return realServer{
			command: []string{program, url},
			access:  `network.allow_private = ["db.postgres.example:5432"]`,
			calls:   []toolCall{{Tool: "query", Arguments: `{"sql":"select current_user || 6*7 as answer"}`, want: "app42"}},
		}
	}, nil)
}

// startPostgres runs a new database cluster on port 5432 of addr until the test ends.
func startPostgres(t testing.TB, addr netip.Addr, role, password string) {
	root := cmp.Or(suite.Fixtures["postgres"], "/")
	bin := postgresBin(root)
	u := newUser(t)
	if root != "/" {
		libraries, _ := filepath.Glob(filepath.Join(root, "usr/lib/*-linux-gnu"))
		u.setenv("LD_LIBRARY_PATH", strings.Join(libraries, ":"))
	}
	u.setenv("PGDATA", u.path("data"))
	u.mustRun(bin+"/initdb", "--no-sync", "--username", role, "--pwfile", u.write("password", password))
	u.write("data/pg_hba.conf", "host all all all scram-sha-256\n")

	server := u.startCommand(bin+"/postgres", "-h", addr.String(), "-k", "")
	t.Cleanup(func() { noError(t, server.cmd.Process.Signal(syscall.SIGINT)) })
	for start := time.Now(); !strings.Contains(server.stderr(), "ready to accept connections"); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatal("PostgreSQL did not start")
		}
	}
}

func TestGitServerInVirtualenv(t *testing.T) {
	t.Parallel()
	program := fixture(t, "python", "venv/bin/mcp-server-git")
	withEachSDK(t, modern, func(u *user) realServer {
		repo := u.mkdir("project")
		u.write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")
		u.mustRun("git", "init", repo)
		u.mustRun("git", "-C", repo, "commit", "--allow-empty", "-m", "Start")
		u.write("project/plan.txt", "one step")
		return realServer{
			command: []string{program, "--repository", repo},
			// A .git folder is writable only when it is named.
			access: `files = { write = ["~/project", "~/project/.git"], read = ["~/.gitconfig"] }`,
			calls: []toolCall{
				{Tool: "git_status", Arguments: fmt.Sprintf(`{"repo_path":%q}`, repo), want: "plan.txt"},
				{Tool: "git_add", Arguments: fmt.Sprintf(`{"repo_path":%q,"files":["plan.txt"]}`, repo)},
				{Tool: "git_commit", Arguments: fmt.Sprintf(`{"repo_path":%q,"message":"Add a plan"}`, repo)},
			},
		}
	}, func(u *user) {
		got := u.mustRun("git", "-C", u.path("project"), "show", "--name-only", "--format=%an: %s")
		if want := "Ada: Add a plan\n\nplan.txt\n"; got != want {
			u.t.Errorf("last commit: %q, want %q", got, want)
		}
	})
}
