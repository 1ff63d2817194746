package integration

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"corral/integration/harness"
)

func pythonClient(fixture, mode string) sdkClient {
	return func(u *harness.User, command []string, calls []harness.ToolCall) transcript {
		driver := []string{harness.Testdata("client.py"), mode, harness.ToJSON(calls)}
		output := u.MustRun(harness.Fixture(u.T, fixture, "venv/bin/python"), append(driver, command...)...)
		var seen transcript
		harness.NoError(u.T, json.Unmarshal([]byte(output), &seen))
		return seen
	}
}

// calledServers have one call each, and need no network for it.
var calledServers = map[string]func(*harness.User) harness.RealServer{
	"filesystem": func(u *harness.User) harness.RealServer {
		arguments := `{"path":` + harness.Quote(u.Write("notes/a.txt", "buy milk")) + `}`
		return harness.RealServer{
			Command: []string{harness.NPMServer(u.T, "filesystem"), u.Path("notes")},
			Access:  `files.read = ["~/notes"]`,
			Calls:   []harness.ToolCall{{Tool: "read_text_file", Arguments: arguments, Want: "buy milk"}},
		}
	},
	"everything": func(u *harness.User) harness.RealServer {
		return harness.RealServer{
			Command: []string{harness.NPMServer(u.T, "everything")},
			Calls:   []harness.ToolCall{{Tool: "echo", Arguments: `{"message":"héllo"}`, Want: "Echo: héllo"}},
		}
	},
	"git": func(u *harness.User) harness.RealServer {
		u.Write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")
		u.MustRun("git", "init", u.Path("notes"))
		u.MustRun("git", "-C", u.Path("notes"), "commit", "--allow-empty", "-m", "Make a plan")
		arguments := `{"repo_path":` + harness.Quote(u.Path("notes")) + `}`
		return harness.RealServer{
			Command: []string{harness.Fixture(u.T, "python", "venv/bin/mcp-server-git")},
			Access:  `files.read = ["~/notes", "~/.gitconfig"]`,
			Calls:   []harness.ToolCall{{Tool: "git_log", Arguments: arguments, Want: "Make a plan"}},
		}
	},
}

// startsDuring asserts how often the server "s" is started by an act.
func startsDuring(u *harness.User, want int, act func()) {
	u.T.Helper()
	before := countStarts(u, "s")
	act()
	if got := countStarts(u, "s") - before; got != want {
		u.T.Errorf("%d starts, want %d:\n%s", got, want, u.Corral("logs", "s").Stdout)
	}
}

func TestRealServersWaitForEachSDK(t *testing.T) {
	t.Parallel()
	clients := map[string]sdkClient{
		"ts1":        typeScriptClient("v1"),
		"ts2-legacy": typeScriptClient("v2"),
		"ts2-modern": typeScriptClient("v2-modern"),
		"py1":        pythonClient("apis", "v1"),
		"py2-legacy": pythonClient("python", "legacy"),
		"py2-modern": pythonClient("python", "auto"),
	}
	for name, setUp := range calledServers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := harness.NewUser(t)
			server := setUp(u)
			server.Install(u, "s")
			for name, talk := range clients {
				t.Run(name, func(t *testing.T) { checkSessions(during(t, u), server, talk) })
			}
		})
	}
}

// during returns the same user for a subtest.
func during(t *testing.T, u *harness.User) *harness.User {
	same := *u
	same.T = t
	return &same
}

// checkSessions has a client meet the bare server, and then "s": first with nothing stored, then with no call, then with one.
func checkSessions(u *harness.User, server harness.RealServer, talk sdkClient) {
	t := u.T
	bare := talk(u, server.Command, server.Calls)
	harness.Holds(t, bare.Replies[0].Text, server.Calls[0].Want)
	seesAsBare := func(calls []harness.ToolCall) {
		seen := talk(u, []string{"corral", "run", "s"}, calls)
		harness.Same(t, seen.Era, bare.Era)
		harness.Same(t, withoutNoteProperty(harness.ToJSON(seen.Tools)), harness.ToJSON(bare.Tools))
		for i := range calls {
			harness.Same(t, seen.Replies[i], bare.Replies[i])
		}
	}
	harness.NoError(t, os.RemoveAll(u.Path(".local/state/corral/recall/s")))
	seesAsBare(server.Calls)
	startsDuring(u, 0, func() { seesAsBare(nil) })
	startsDuring(u, 1, func() { seesAsBare(server.Calls) })
}

func TestRealServersWaitForClaudeCode(t *testing.T) {
	t.Parallel()
	for name, setUp := range calledServers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := harness.NewUser(t)
			server := setUp(u)
			call := server.Calls[0]
			claude, m := claudeCode(u, t, call.Tool, call.Arguments)
			// Claude Code offers its folder as a root, and the filesystem server then serves no other.
			u.Write(".claude.json", strings.ReplaceAll(u.Read(".claude.json"), u.Dir, u.Mkdir("notes")))
			u.Dir = u.Path("notes")
			server.Install(u, "s")
			u.MustRun(claude, "-p", "Go.")
			harness.Holds(t, m.shown(), call.Want)

			// A local command connects to the servers, and asks the model nothing.
			startsDuring(u, 0, func() { harness.Holds(t, u.MustRun(claude, "mcp", "list"), "Connected") })
			first := m.shown()
			startsDuring(u, 1, func() { u.MustRun(claude, "-p", "Again.") })
			harness.Holds(t, m.shown(), call.Want)
			harness.Same(t, m.shown() == first, false) // each result has the id of its own call
			harness.Lacks(t, harness.ToJSON(u.Events("s")), "starts with its client")
		})
	}
}

// A rootedClient is a legacy client that offers folders, and keeps the notifications that it gets.
type rootedClient struct {
	*harness.RawSession
	roots  []string
	lastID int
	heard  string
}

func connectRooted(u *harness.User, roots ...string) *rootedClient {
	c := &rootedClient{RawSession: u.Start("s"), roots: roots}
	c.ask("initialize", `"protocolVersion":"2025-11-25","capabilities":{"roots":{}},"clientInfo":{"name":"raw","version":"1"}`)
	c.Send(legacyReady)
	return c
}

// step takes in one message. It returns it if it is a response.
func (c *rootedClient) step() (response string) {
	c.T.Helper()
	line := c.Receive()
	var m struct {
		ID     json.RawMessage
		Method string
	}
	harness.NoError(c.T, json.Unmarshal([]byte(line), &m))
	if m.Method == "" {
		return line
	}
	c.heard += line + "\n"
	if m.Method == "roots/list" {
		var roots []string
		for _, root := range c.roots {
			roots = append(roots, `{"uri":`+harness.Quote("file://"+root)+`}`)
		}
		c.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"roots":[%s]}}`, m.ID, strings.Join(roots, ",")))
	}
	return ""
}

func (c *rootedClient) ask(method, params string) (response string) {
	c.T.Helper()
	c.lastID++
	c.Send(requestLine(c.lastID, method, params))
	for response == "" {
		response = c.step()
	}
	return response
}

func (c *rootedClient) call(tool string) string {
	c.T.Helper()
	return c.ask("tools/call", `"name":`+harness.Quote(tool)+`,"arguments":{}`)
}

func (c *rootedClient) await(text string) {
	c.T.Helper()
	for !strings.Contains(c.heard, text) {
		c.step()
	}
}

// listAll asks for the lists that clients ask for as they connect.
func (c *rootedClient) listAll() {
	c.T.Helper()
	for _, list := range []string{"tools", "prompts", "resources", "resources/templates"} {
		c.ask(list+"/list", "")
	}
}

func TestEveryRealServerWaitsInItsSecondSession(t *testing.T) {
	t.Parallel()
	plain := func(command ...string) func(*harness.User) harness.RealServer {
		return func(*harness.User) harness.RealServer {
			return harness.RealServer{Command: command, Access: `env.set = { BRAVE_API_KEY = "x", SLACK_BOT_TOKEN = "x", SLACK_TEAM_ID = "x" }`}
		}
	}
	servers := map[string]func(*harness.User) harness.RealServer{
		"brave":  plain(harness.NPMServer(t, "brave-search")),
		"github": plain(harness.NPMServer(t, "github")),
		"slack":  plain(harness.NPMServer(t, "slack")),
		"notion": plain(harness.Fixture(t, "servers", "node_modules/.bin/notion-mcp-server")),
		"sentry": plain(harness.Fixture(t, "apis", "venv/bin/mcp-server-sentry"), "--auth-token", "x"),
		"postgres": func(*harness.User) harness.RealServer {
			addr := harness.Internet.Address(t, harness.PrivateV4)
			harness.Internet.Register("db.waiting.example", addr)
			harness.StartPostgres(t, addr, "app", "dummy-password")
			return harness.RealServer{
				Command: []string{harness.NPMServer(t, "postgres"), "postgresql://app:dummy-password@db.waiting.example/postgres"},
				Access:  `network.allow_private = ["db.waiting.example:5432"]`,
			}
		},
	}
	maps.Copy(servers, calledServers)
	for name, setUp := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := harness.NewUser(t)
			setUp(u).Install(u, "s")
			first := connectRooted(u, u.Mkdir("notes"))
			if name == "everything" {
				first.await("Roots updated") // it asks after a pause, and then logs that it has them
			}
			first.listAll()
			finishRaw(first.RawSession)
			startsDuring(u, 0, func() {
				second := connectRooted(u, u.Path("notes"))
				second.listAll()
				finishRaw(second.RawSession)
			})
		})
	}
}

func TestTheCallThatWakesAServerHasTheClientsRoots(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	harness.RealServer{
		Command: []string{harness.NPMServer(t, "filesystem"), u.Mkdir("src/default")},
		Access:  `files.read = ["~/src"]`,
	}.Install(u, "s")
	first := connectRooted(u, u.Path("src"))
	first.await("roots/list")
	first.listAll()
	finishRaw(first.RawSession)

	// The server looks each root up in turn, and takes calls meanwhile.
	var roots []string
	for i := range 100 {
		roots = append(roots, u.Mkdir(fmt.Sprint("src/project", i)))
	}
	for i := range 6 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			c := connectRooted(during(t, u), roots...)
			c.listAll()
			harness.Same(t, len(harness.Children(t, c.Cmd.Process.Pid)), 0)
			harness.Holds(t, c.call("list_allowed_directories"), "src/project99")
		})
	}
}

func TestALogLevelAndASubscriptionOutlastARestart(t *testing.T) {
	t.Parallel()
	const (
		watched = `"uri":"demo://resource/dynamic/text/1"`
		// The server logs each subscription, at the level "info".
		logged = "Received Subscribe Resource request"
	)
	for level, logs := range map[string]bool{"info": true, "error": false} {
		t.Run(level, func(t *testing.T) {
			t.Parallel()
			u := harness.NewUser(t)
			u.Mkdir("notes")
			server := harness.RealServer{Command: []string{harness.NPMServer(t, "everything")}, Access: `files.read = ["~/notes"]`}
			server.Install(u, "s")
			c := connectRooted(u)
			c.ask("logging/setLevel", `"level":`+harness.Quote(level))
			c.ask("resources/subscribe", watched)

			// Only less access restarts a server under a subscription.
			server.Access = ""
			server.Install(u, "s")
			c.heard = ""
			harness.Holds(t, c.call("toggle-subscriber-updates"), "Started", "restarted it before this call")
			c.await("notifications/resources/updated")
			harness.Holds(t, c.heard, watched)
			harness.Same(t, strings.Contains(c.heard, logged), logs)
			harness.Lacks(t, harness.ToJSON(u.Events("s")), "starts with its client")
		})
	}
}

func TestAnUpdateHoldsFromTheNextCall(t *testing.T) {
	withEachManager(t, func(t *testing.T, m packageManager) {
		s := newShopper(t, m, "")
		s.publish("1.0.0")
		s.want("")
		s.Approve("mock")
		running := secondSession(s.User, "mock", harness.Legacy)
		harness.Same(t, reportOf(running), "1.0.0")
		waiting := s.Connect("mock", harness.Legacy)
		waiting.AllTools()
		harness.Same(t, len(harness.Children(t, waiting.Cmd.Process.Pid)), 0)

		s.publish("2.0.0")
		s.says(true, "update mock --yes", "2.0.0")
		harness.Holds(t, running.Accepts("report", "{}"), "2.0.0", "restarted it before this call")
		harness.Same(t, reportOf(waiting), "2.0.0")
	})
}
