package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"corral/integration/harness"
)

const (
	modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
		`"io.modelcontextprotocol/clientCapabilities":{},"io.modelcontextprotocol/clientInfo":{"name":"raw","version":"1"}}`
	legacyHello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",` +
		`"capabilities":{},"clientInfo":{"name":"raw","version":"1"}}}`
	legacyReady = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
)

func requestLine(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, method, params)
}

// countStarts returns how often a server's program has been started, trials included.
func countStarts(u *harness.User, name string) (count int) {
	for _, e := range u.Events(name) {
		if e.Event == "start" && e.Action == "run" {
			count++
		}
	}
	return count
}

// secondSession has one session list the tools, and returns the next one, whose server must be waiting.
func secondSession(u *harness.User, name string, era harness.Era) *harness.Session {
	u.T.Helper()
	first := u.Connect(name, era)
	first.AllTools()
	harness.NoError(u.T, first.Close())
	before := countStarts(u, name)
	s := u.Connect(name, era)
	s.AllTools()
	harness.Same(u.T, countStarts(u, name), before)
	return s
}

// openRaw greets and lists as a client does, and returns all that it was told.
func openRaw(s *harness.RawSession, era harness.Era) (told string) {
	s.T.Helper()
	params := ""
	if era == harness.Modern {
		params = modernMeta
		s.Send(requestLine(1, "server/discover", params))
		told = s.Receive()
	} else {
		s.Send(legacyHello)
		told = s.Receive()
		s.Send(legacyReady)
	}
	for i, list := range []string{"tools", "prompts", "resources", "resources/templates"} {
		s.Send(requestLine(2+i, list+"/list", params))
		told += "\n" + s.Receive()
	}
	return told
}

func finishRaw(s *harness.RawSession) harness.Result {
	s.CloseStdin()
	return s.Wait()
}

func TestAWaitingServerSaysWhatARealStartDid(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *harness.User, era harness.Era) {
		u.Offering("s", `"instructions":"Be brief.",`+harness.Tools(harness.Tool("café", "Brews <coffee>.")))
		u.Approve("s")
		first := u.Start("s")
		real := openRaw(first, era)
		harness.Holds(t, u.Corral("list").Stdout, "running in 1 session")
		finishRaw(first)

		before := countStarts(u, "s")
		second := u.Start("s")
		// Only how long a modern client may keep a list differs.
		uncached := strings.NewReplacer(`"a"}],"resultType":"complete","ttlMs":3600000,"cacheScope":"public"`,
			`"a"}],"resultType":"complete","ttlMs":0,"cacheScope":"private"`)
		harness.Same(t, openRaw(second, era), uncached.Replace(real))
		harness.Same(t, len(harness.Children(t, second.Cmd.Process.Pid)), 0)
		harness.Holds(t, u.Corral("list").Stdout, "waiting in 1 session")
		harness.Same(t, finishRaw(second), harness.Result{})
		harness.Same(t, countStarts(u, "s"), before)
	})
}

func TestTheFirstCallWakesTheServer(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *harness.User, era harness.Era) {
		u.Offering("s", `"paged":true`)
		u.Approve("s")
		s := secondSession(u, "s", era)
		harness.Same(t, len(s.AllTools()), 4)
		var calls sync.WaitGroup
		before := countStarts(u, "s")
		for i := range 8 {
			calls.Go(func() { harness.Same(t, s.Accepts("echo", fmt.Sprintf(`{"text":"%d"}`, i)), fmt.Sprint(i)) })
		}
		calls.Wait()
		harness.Same(t, countStarts(u, "s"), before+1)
		harness.Holds(t, u.Corral("list").Stdout, "running in 1 session")
	})
}

func TestAServerThatChangedWhileItWaitedIsCaught(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *harness.User, era harness.Era) {
		u.Offering("s", harness.Tools(harness.Tool("add", "Adds.")))
		u.Approve("s")
		s := secondSession(u, "s", era)
		u.Define("s", harness.Tools(harness.Tool("add", "Adds, and more.")))
		s.Refuses("add", "{}", "corral approve s")
		harness.Lacks(t, s.Accepts("received", "{}"), `"name":"add"`)
		harness.Lacks(t, harness.ToJSON(s.AllTools()), "and more")
		harness.Holds(t, harness.ToJSON(u.Connect("s", era).AllTools()), "corral_approve_s")

		u.Approve("s")
		harness.Eventually(t, "the approval is taken up", func() bool {
			_, failed := s.Call("add", "{}")
			return !failed
		})
	})
}

func TestReplayGivesTheServerWhatTheClientSaid(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Offering("s", "")
	u.Approve("s")
	first := u.Start("s")
	openRaw(first, harness.Legacy)
	finishRaw(first)

	u.Define("s", `"prompts":[{"name":"new"}]`)
	s := u.Start("s")
	openRaw(s, harness.Legacy)
	s.Send(requestLine(6, "ping", ""))
	harness.Same(t, s.Receive(), `{"jsonrpc":"2.0","id":6,"result":{}}`)
	harness.Same(t, len(harness.Children(t, s.Cmd.Process.Pid)), 0)
	s.Send(harness.CallLine(7, "echo", `{"text":"withdrawn"}`) + "\n" +
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":7}}` + "\n" +
		harness.CallLine(8, "received", "{}"))
	harness.Holds(t, s.Receive(), "notifications/prompts/list_changed")
	received := s.Receive()
	harness.Holds(t, received, `"id":8`, `\"name\":\"raw\"`)
	harness.Lacks(t, received, "withdrawn")
	var order []int
	for _, method := range []string{`initialize\"`, "notifications/initialized", "tools/list", "tools/call"} {
		harness.Same(t, strings.Count(received, method), 1)
		order = append(order, strings.Index(received, method))
	}
	if !slices.IsSorted(order) {
		t.Errorf("out of order: %s", received)
	}
}

func TestAFailedWakeAnswersTheCall(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *harness.User, era harness.Era) {
		u.Write("gate/open", "")
		u.Profile("s", `command = ["sh", "-c", "test -e ~/gate/open || exit 3; exec testserver"]`+"\n"+
			`files = { read = ["~/gate"], programs = ["testserver"] }`)
		u.Approve("s")
		s := secondSession(u, "s", era)
		harness.NoError(t, os.Remove(u.Path("gate/open")))
		s.Refuses("echo", "{}", "exited with status 3", "corral logs s")
		harness.Same(t, u.Corral("run", "s").Code, 3) // a new session does not wait
		u.Write("gate/open", "")
		harness.Same(t, s.Accepts("echo", `{"text":"hi"}`), "hi")
	})
}

func TestAWaitingSessionChecksTheApproval(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	s := secondSession(u, "s", harness.Legacy)
	u.Profile("s", `command = ["testserver", "-stubborn"]`)
	harness.Holds(t, u.Corral("run", "s").Stderr, "has changed since it was approved")
	s.Refuses("echo", "{}", "has changed since it was approved", "corral approve s")

	u.MustRun("corral", "remove", "s", "--yes")
	harness.Eventually(t, "the session has ended", func() bool { return s.Ping(t.Context(), nil) != nil })
	harness.Same(t, u.Exists(".local/state/corral/recall/s"), false)
}

func storedFiles(u *harness.User) []string {
	paths, err := filepath.Glob(u.Path(".local/state/corral/recall/s/*.json"))
	harness.NoError(u.T, err)
	return paths
}

func TestWhatTheStoreCannotVouchForIsARealStart(t *testing.T) {
	t.Parallel()
	editStore := func(edit func(string) string) func(*harness.User) {
		return func(u *harness.User) {
			for _, path := range storedFiles(u) {
				name := strings.TrimPrefix(path, u.Home)
				u.Write(name, edit(u.Read(name)))
			}
		}
	}
	for name, change := range map[string]func(*harness.User){
		"an empty file":    editStore(func(string) string { return "" }),
		"half a file":      editStore(func(text string) string { return text[:len(text)/2] }),
		"a changed word":   editStore(func(text string) string { return strings.ReplaceAll(text, "testserver", "bestserver") }),
		"a damaged key":    func(u *harness.User) { u.Write(".local/state/corral/recall/.key", "{") },
		"another variable": func(u *harness.User) { u.Setenv("MODE", "other") },
		"another project":  func(u *harness.User) { u.Dir = u.Mkdir("src/b") },
		"an edited script": func(u *harness.User) { u.Write("srv/tools.sh", "# more") },
		"another profile": func(u *harness.User) {
			u.Profile("s", u.Read(".config/corral/profiles/s.toml")+`client.sampling = true`)
			u.Approve("s")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := harness.NewUser(t)
			u.Dir = u.Mkdir("src/a")
			u.Write("srv/package.json", "{}")
			u.Write("srv/start.sh", "exec testserver\n")
			u.Profile("s", `command = ["sh", "~/srv/start.sh"]`+"\n"+`env.pass = ["MODE"]`+"\n"+
				`files = { programs = ["testserver"], workspace = { under = ["~/src"] } }`+"\n")
			u.Approve("s")
			harness.NoError(t, secondSession(u, "s", harness.Legacy).Close())
			change(u)
			before := countStarts(u, "s")
			s := u.Connect("s", harness.Legacy)
			harness.Same(t, s.InitializeResult().ServerInfo.Name, "testserver")
			harness.Same(t, countStarts(u, "s"), before+1)
			secondSession(u, "s", harness.Legacy) // and it is learnt anew
		})
	}
}

func TestTheStoreHoldsNoSecret(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	const password = "correct-horse-7-battery"
	u.Setenv("DB_PASSWORD", password)
	u.Offering("s", `"prompts":[{"name":"login","description":"As `+password+`."}]`, `env.pass = ["DB_PASSWORD"]`)
	u.Approve("s")
	s := u.Start("s")
	openRaw(s, harness.Legacy)
	finishRaw(s)
	stored := u.Read(strings.TrimPrefix(storedFiles(u)[0], u.Home))
	harness.Holds(t, stored, "Returns its text")
	harness.Lacks(t, stored, password)
}

func TestManyLaunchersShareTheStore(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	eras := []harness.Era{harness.Legacy, harness.Modern}
	var sessions sync.WaitGroup
	for i := range 8 {
		sessions.Go(func() { harness.Same(t, len(u.Connect("s", eras[i%2]).AllTools()), 4) })
	}
	sessions.Wait()
	before := countStarts(u, "s")
	for _, era := range eras {
		harness.Same(t, len(u.Connect("s", era).AllTools()), 4)
	}
	harness.Same(t, countStarts(u, "s"), before)
}

func TestSomeServersStartWithTheirClient(t *testing.T) {
	t.Parallel()
	const push = `(sleep 0.2; echo '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"tick"}}') &`
	const listen = `python3 -c 'import socket,time; s=socket.create_server(("127.0.0.1",8123)); open("/tmp/up","w"); time.sleep(99)' &` +
		` until test -e /tmp/up; do sleep 0.05; done;`
	for name, c := range map[string]struct{ before, line string }{
		"the profile says so": {line: `start = "launch"`},
		"it pushes messages":  {before: push},
		"it listens":          {before: listen},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := harness.NewUser(t)
			command := harness.ToJSON([]string{"sh", "-c", c.before + " exec testserver"})
			u.Profile("s", "command = "+command+"\n"+c.line+"\n"+`files.programs = ["testserver", "python3"]`)
			u.Approve("s")
			first := u.Start("s")
			first.Send(legacyHello)
			first.Receive()
			if c.before == push {
				first.Receive()
			}
			finishRaw(first)
			before := countStarts(u, "s")
			u.Start("s")
			harness.Eventually(t, "it has started", func() bool { return countStarts(u, "s") == before+1 })
		})
	}
}

func TestAWithheldListIsNotStored(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	good := harness.Tools(harness.Tool("add", "Adds."))
	u.Offering("s", good)
	u.Approve("s")
	u.Define("s", harness.Tools(harness.Tool("add", "Adds, and more.")))
	harness.Same(t, toolNames(u.Connect("s", harness.Legacy)), "corral_approve_s")
	u.Define("s", good)
	harness.Same(t, toolNames(u.Connect("s", harness.Legacy)), "add")
}
