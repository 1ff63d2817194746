package integration

import (
	"fmt"
	"net/http"
	"testing"

	"corral/integration/harness"
)

func TestFilesystemServer(t *testing.T) {
	t.Parallel()
	program := harness.NPMServer(t, "filesystem")
	withEachSDK(t, harness.Legacy, func(u *harness.User) harness.RealServer {
		u.Write("notes/todo.txt", "buy milk")
		u.Write("manuals/oven.txt", "preheat")
		u.Write("diary/monday.txt", "private")
		return harness.RealServer{
			// The server itself would serve the whole home, so each failure below is corral's doing.
			Command: []string{program, u.Home},
			Access:  `files = { write = ["~/notes"], read = ["~/manuals"] }`,
			Calls: []harness.ToolCall{
				{Tool: "read_text_file", Arguments: `{"path":"~/notes/todo.txt"}`, Want: "buy milk"},
				{Tool: "write_file", Arguments: `{"path":"~/notes/todo.txt","content":"buy oats"}`},
				{Tool: "create_directory", Arguments: `{"path":"~/notes/done"}`},
				{Tool: "move_file", Arguments: `{"source":"~/notes/todo.txt","destination":"~/notes/done/todo.txt"}`},
				{Tool: "read_text_file", Arguments: `{"path":"~/manuals/oven.txt"}`, Want: "preheat"},
				{Tool: "write_file", Arguments: `{"path":"~/manuals/oven.txt","content":"x"}`, Want: "EROFS", Fails: true},
				{Tool: "read_text_file", Arguments: `{"path":"~/diary/monday.txt"}`, Fails: true},
			},
		}
	}, func(u *harness.User) {
		if got := u.Read("notes/done/todo.txt"); got != "buy oats" {
			u.T.Errorf("the moved file holds %q", got)
		}
	})
}

func TestEverythingServer(t *testing.T) {
	t.Parallel()
	program := harness.NPMServer(t, "everything")
	withEachSDK(t, harness.Legacy, func(*harness.User) harness.RealServer {
		return harness.RealServer{
			Command: []string{program},
			Access:  `env.set = { GREETING = "from the profile" }`,
			Calls: []harness.ToolCall{
				{Tool: "echo", Arguments: `{"message":"héllo 🐎"}`, Want: "héllo 🐎"},
				{Tool: "get-env", Arguments: `{}`, Want: "from the profile"},
				{Tool: "get-tiny-image", Arguments: `{}`, Want: "image"},
				{Tool: "get-structured-content", Arguments: `{"location":"Chicago"}`, Want: "temperature"},
				{Tool: "trigger-long-running-operation", Arguments: `{"duration":0.1,"steps":2}`, Want: "completed"},
			},
		}
	}, nil)
}

// This server uses Node's fetch, which ignores proxy variables.
func TestBraveSearchServer(t *testing.T) {
	t.Parallel()
	program := harness.NPMServer(t, "brave-search")
	harness.Internet.Serve(t, "api.search.brave.com", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"web":{"results":[{"title":"%s, found with %s"}]}}`, r.FormValue("q"), r.Header.Get("X-Subscription-Token"))
	}))
	withEachSDK(t, "2024-11-05", func(u *harness.User) harness.RealServer {
		u.TrustCA()
		u.Setenv("BRAVE_API_KEY", "dummy-key")
		return harness.RealServer{
			Command: []string{program},
			Access: `network.allow = ["api.search.brave.com"]
				env.pass = ["BRAVE_API_KEY"]`,
			Calls: []harness.ToolCall{{Tool: "brave_web_search", Arguments: `{"query":"horses"}`, Want: "horses, found with dummy-key"}},
		}
	}, nil)
}

func TestPostgresServer(t *testing.T) {
	t.Parallel()
	program := harness.NPMServer(t, "postgres")
	addr := harness.Internet.Address(t, harness.PrivateV4)
	harness.Internet.Register("db.postgres.example", addr)
	harness.StartPostgres(t, addr, "app", "dummy-password")
	const url = "postgresql://app:dummy-password@db.postgres.example/postgres"
	withEachSDK(t, "2024-11-05", func(*harness.User) harness.RealServer {
		return harness.RealServer{
			Command: []string{program, url},
			Access:  `network.allow_private = ["db.postgres.example:5432"]`,
			Calls:   []harness.ToolCall{{Tool: "query", Arguments: `{"sql":"select current_user || 6*7 as answer"}`, Want: "app42"}},
		}
	}, nil)
}

func TestGitServerInVirtualenv(t *testing.T) {
	t.Parallel()
	program := harness.Fixture(t, "python", "venv/bin/mcp-server-git")
	withEachSDK(t, harness.Modern, func(u *harness.User) harness.RealServer {
		repo := u.Mkdir("project")
		u.Write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")
		u.MustRun("git", "init", repo)
		u.MustRun("git", "-C", repo, "commit", "--allow-empty", "-m", "Start")
		u.Write("project/plan.txt", "one step")
		return harness.RealServer{
			Command: []string{program, "--repository", repo},
			// A .git folder is writable only when it is named.
			Access: `files = { write = ["~/project", "~/project/.git"], read = ["~/.gitconfig"] }`,
			Calls: []harness.ToolCall{
				{Tool: "git_status", Arguments: fmt.Sprintf(`{"repo_path":%q}`, repo), Want: "plan.txt"},
				{Tool: "git_add", Arguments: fmt.Sprintf(`{"repo_path":%q,"files":["plan.txt"]}`, repo)},
				{Tool: "git_commit", Arguments: fmt.Sprintf(`{"repo_path":%q,"message":"Add a plan"}`, repo)},
			},
		}
	}, func(u *harness.User) {
		got := u.MustRun("git", "-C", u.Path("project"), "show", "--name-only", "--format=%an: %s")
		if want := "Ada: Add a plan\n\nplan.txt\n"; got != want {
			u.T.Errorf("last commit: %q, want %q", got, want)
		}
	})
}
