package integration

import (
	"bufio"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"corral/integration/harness"
)

// A chooser is a user who gives one answer to every access question.
type chooser struct {
	mu     sync.Mutex
	word   string // or "cancel" or "decline"
	asked  []string
	last   string // the whole of the latest question
	before func() // the answer
}

func (c *chooser) says(word string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.word = word
}

// questions returns the first lines of what was asked since the last call.
func (c *chooser) questions() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	asked := strings.Join(c.asked, "\n")
	c.asked = nil
	return asked
}

func (c *chooser) latest() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last
}

func (c *chooser) choose(message string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	first, _, _ := strings.Cut(message, "\n")
	c.asked = append(c.asked, first)
	c.last = message
	if c.before != nil {
		c.before()
	}
	return c.word
}

func (c *chooser) connect(u *harness.User, era harness.Era) *harness.Session {
	return u.ConnectWith(era, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}}},
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			word := c.choose(r.Params.Message)
			if word == "cancel" || word == "decline" {
				return &mcp.ElicitResult{Action: word}, nil
			}
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": word}}, nil
		},
	}, "corral", "run", "s")
}

func askingInBothEras(t *testing.T, test func(t *testing.T, u *harness.User, era harness.Era, domain string)) {
	t.Parallel()
	for _, era := range []harness.Era{harness.Legacy, harness.Modern} {
		t.Run(string(era), func(t *testing.T) {
			t.Parallel()
			test(t, harness.NewUser(t), era, shortDomain())
		})
	}
}

func shortDomain() string { return strings.ToLower(harness.Token("d"))[:9] + ".example" }

// doing returns the arguments with which the tool "try" does something.
func doing(act string, args ...string) string {
	return fmt.Sprintf(`{"Act":%s,"Args":%s}`, harness.Quote(act), harness.ToJSON(args))
}

func fetching(host string) string { return doing("run", "curl", "-sS", "http://"+host) }

const profileOfS = ".config/corral/profiles/s.toml"

func TestAConnectionWaitsForTheAnswer(t *testing.T) {
	askingInBothEras(t, func(t *testing.T, u *harness.User, era harness.Era, domain string) {
		kept, lent := "kept."+domain, "lent."+domain
		hostSites(t, harness.Internet.Address(t, harness.PublicV4), kept, lent)
		u.Confine("s")
		user := &chooser{word: "always", before: func() { harness.Same(t, len(harness.Internet.Queries(lent)), 0) }}
		s := user.connect(u, era)
		harness.Same(t, s.Accepts("try", fetching(kept)), kept)
		harness.Same(t, user.questions(), `[corral] Let "s" connect to "`+kept+`:80"?`)
		user.says("once")
		harness.Same(t, s.Accepts("try", fetching(lent)), lent)
		harness.Same(t, s.Accepts("try", fetching(lent)), lent)
		harness.Same(t, user.questions(), `[corral] Let "s" connect to "`+lent+`:80"?`)

		// The server got each call once, and nothing of the questions.
		received := s.Accepts("received", "{}")
		harness.Same(t, strings.Count(received, "http://"+kept), 1)
		harness.Lacks(t, received, "always", "requestState")
		harness.Holds(t, u.Read(profileOfS), kept)
		harness.Lacks(t, u.Read(profileOfS), lent)

		later := u.Connect("s", era)
		harness.Same(t, later.Accepts("try", fetching(kept)), kept)
		text, failed := later.Call("try", fetching(lent))
		harness.Same(t, failed, true)
		harness.Holds(t, text, "blocked: resolve", "corral allow s")
	})
}

func TestARefusalHoldsAndACancelWaits(t *testing.T) {
	askingInBothEras(t, func(t *testing.T, u *harness.User, era harness.Era, domain string) {
		u.Confine("s")
		user := &chooser{}
		s := user.connect(u, era)
		for word, times := range map[string]int{"no": 1, "decline": 1, "never": 1, "cancel": 2} {
			user.says(word)
			for range 2 {
				_, failed := s.Call("try", fetching(word+"."+domain))
				harness.Same(t, failed, true)
			}
			harness.Same(t, strings.Count(user.questions(), word+"."+domain), times)
		}
		harness.Same(t, len(harness.Internet.Queries(domain)), 0)
		harness.Holds(t, u.MustRun("grep", "-rh", "", u.Path(".local/state/corral/questions")), "cancel."+domain)

		user.says("no")
		later := user.connect(u, era)
		later.Call("try", fetching("never."+domain))
		harness.Same(t, user.questions(), "")
		text, _ := later.Call("try", fetching("no."+domain))
		harness.Holds(t, text, "they said no")
	})
}

func TestQuestionsAreFewAndSomeAreNeverPut(t *testing.T) {
	askingInBothEras(t, func(t *testing.T, u *harness.User, era harness.Era, domain string) {
		u.Confine("s")
		key := u.Write(".ssh/id_ed25519", "key")
		user := &chooser{word: "no"}
		s := user.connect(u, era)
		s.Call("try", doing("read", key))
		s.Call("try", fetching("telemetry."+domain))
		s.Call("try", fetching("localhost:9")) // nothing listens there
		harness.Same(t, user.questions(), "")

		s.Call("try", doing("run", "sh", "-c", "for n in a a b b c d e f; do curl -s http://$n."+domain+" & done; wait"))
		asked := strings.Split(user.questions(), "\n")
		slices.Sort(asked)
		harness.Same(t, len(asked), 3)
		harness.Same(t, len(slices.Compact(asked)), 3)

		u.Confine("s", "ask = false")
		s.Call("try", fetching("off."+domain))
		harness.Same(t, user.questions(), "")
	})
}

func TestPortsOfLocalhostAreAskedForAsARange(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	const first, last = 23400, 23410
	for port := uint16(first); port <= last; port++ {
		greetAt(t, netip.MustParseAddr("127.0.0.1"), port)
	}
	u.Confine("s")
	user := &chooser{word: "once"}
	scan := pythonNet(fmt.Sprintf(`
own = socket.create_server(("127.0.0.1", %d))
socket.create_connection(own.getsockname())
own.close()`, first))
	s := user.connect(u, harness.Modern)
	s.Accepts("try", doing("run", scan...))
	harness.Same(t, user.questions(), "") // the port is its own

	scan = pythonNet(fmt.Sprintf(`for port in range(%d, %d): print(socket.create_connection(("localhost", port)).recv(5))`, first, last+1))
	harness.Same(t, strings.Count(user.connect(u, harness.Modern).Accepts("try", doing("run", scan...)), "hello"), 11)
	harness.Same(t, user.questions(), `[corral] Let "s" connect to the private host "localhost:23400"?`+"\n"+
		`[corral] Let "s" connect to the private host "localhost:23400-23410"?`)
}

func TestFilesAreAskedForWhenTheCallEnds(t *testing.T) {
	askingInBothEras(t, func(t *testing.T, u *harness.User, era harness.Era, _ string) {
		u.Dir = u.Mkdir("project")
		u.Mkdir("project/.git")
		source, note := u.Write("project/src/a.go", "source"), u.Write("notes/a.txt", "note")
		u.Confine("s")
		user := &chooser{word: "once"}
		s := user.connect(u, era)
		text, failed := s.Call("try", doing("read", note))
		harness.Same(t, failed, true)
		harness.Holds(t, text, "try again now")
		harness.Same(t, user.questions(), `[corral] Let "s" read "`+u.Path("notes")+`"?`)
		harness.Holds(t, s.Accepts("try", doing("read", note)), "note", "restarted")

		user.says("always")
		s.Call("try", doing("read", source))
		harness.Same(t, user.questions(), `[corral] Let "s" read the project "`+u.Dir+`"?`)
		harness.Holds(t, s.Accepts("try", doing("read", source)), "source", "restarted")
		harness.Same(t, s.Accepts("try", doing("read", note)), "note")

		later := u.Connect("s", era)
		harness.Same(t, later.Accepts("try", doing("read", source)), "source")
		_, failed = later.Call("try", doing("read", note))
		harness.Same(t, failed, true)
	})
}

func TestTheEndOfAParkedCall(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	s := u.Start("s")
	call := func(id int, tool, arguments, more string) {
		s.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s%s,"_meta":{`+
			`"io.modelcontextprotocol/protocolVersion":%q,"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}}`,
			id, tool, arguments, more, harness.Modern))
	}
	repeating := func(round, answer string) string {
		_, rest, _ := strings.Cut(round, `"requestState":"`)
		state, _, _ := strings.Cut(rest, `"`)
		return fmt.Sprintf(`,"requestState":%q,"inputResponses":{"corral_access":%s}`, state, answer)
	}
	const always = `{"action":"accept","content":{"answer":"always"}}`
	host := shortDomain()
	harness.Internet.Serve(t, host, sayHost())

	// A state is good for the same call, once, and an empty accept is a no.
	call(1, "try", fetching(host+":81"), "")
	round := s.Receive()
	harness.Holds(t, round, `"id":1`, "input_required", `"required":["answer"]`)
	harness.Lacks(t, round, "default")
	call(2, "echo", "{}", repeating(round, always))
	harness.Holds(t, s.Receive(), `"id":2`, "belongs to another call")
	call(3, "try", fetching(host+":81"), repeating(round, `{"action":"accept"}`))
	harness.Holds(t, s.Receive(), `"id":3`, "they said no")
	call(4, "try", fetching(host+":81"), repeating(round, always))
	harness.Holds(t, s.Receive(), `"id":4`, "is spent")

	// The server hears of a cancellation under the id that it knows.
	slow := doing("run", "sh", "-c", "curl -s http://"+host+"; sleep 1")
	call(5, "try", slow, "")
	call(6, "try", slow, repeating(s.Receive(), `{"action":"accept","content":{"answer":"once"}}`))
	s.Send(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":6}}`)
	call(7, "received", "{}", "")
	harness.Holds(t, s.Receive(), `"id":7`, `\"requestId\":5`)
	harness.Lacks(t, u.Read(profileOfS), host)
}

// A notifier is a desktop's notification service, on which a chooser presses the buttons.
type notifier struct {
	bus  *dbus.Conn
	user *chooser
}

const notifications = "org.freedesktop.Notifications"

func (notifier) GetCapabilities() ([]string, *dbus.Error) { return []string{"actions", "body"}, nil }
func (notifier) CloseNotification(uint32) *dbus.Error     { return nil }

func (n notifier) Notify(
	_ string, _ uint32, _, _, body string, actions []string, _ map[string]dbus.Variant, _ int32,
) (uint32, *dbus.Error) {
	const id = uint32(1)
	key := actions[slices.Index(actions, n.user.choose(body))-1]
	if err := n.bus.Emit("/org/freedesktop/Notifications", notifications+".ActionInvoked", id, key); err != nil {
		return 0, dbus.MakeFailedError(err)
	}
	return id, nil
}

func (c *chooser) sitAtDesktop(t *testing.T, u *harness.User) {
	config := u.Write("bus.conf", `<busconfig><listen>unix:path=`+u.Path("bus")+`</listen><policy context="default">
		<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	daemon := u.Command("dbus-daemon", "--nofork", "--print-address", "--config-file", config)
	output, err := daemon.StdoutPipe()
	harness.NoError(t, err)
	harness.NoError(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
	address, err := bufio.NewReader(output).ReadString('\n')
	harness.NoError(t, err)
	address = strings.TrimSpace(address)
	u.Setenv("DBUS_SESSION_BUS_ADDRESS", address)
	bus, err := dbus.Connect(address, dbus.WithContext(t.Context()))
	harness.NoError(t, err)
	harness.NoError(t, bus.Export(notifier{bus, c}, "/org/freedesktop/Notifications", notifications))
	_, err = bus.RequestName(notifications, 0)
	harness.NoError(t, err)
}

func TestTheDesktopAsksForAClientWithoutForms(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	host := shortDomain()
	harness.Internet.Serve(t, host, sayHost())
	u.Confine("s", `tools.confirm = ["echo"]`)
	user := &chooser{word: "once"}
	user.sitAtDesktop(t, u)
	s := u.Connect("s", harness.Legacy)
	harness.Same(t, s.Accepts("try", fetching(host)), host)
	harness.Same(t, user.questions(), `[corral] Let "s" connect to "`+host+`:80"?`)

	user.says("allow once")
	harness.Same(t, s.Accepts("echo", `{"text":"hi"}`), "hi")
	s.Refuses("echo", `{"text":"`+strings.Repeat("long ", 100)+`"}`, "corral confirm")
	user.says("no")
	s.Refuses("echo", `{"text":"hi"}`, "did not allow")
}

func TestClaudeCodeAsksForAHost(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	host := "api.github.com.and-then-a-long-label-that-pushes-the-end-out-of-sight." + shortDomain()
	harness.Internet.Serve(t, host, sayHost())
	claude, m := claudeCode(u, t, "try", fetching(host))
	u.Confine("s")
	term := u.Terminal("stty cols 80 rows 50; exec " + claude + " --permission-mode default Go.")
	harness.Holds(t, drawn(term, "Decline"), `[corral]Let"s"connectto`, `.example:80"`, "once,no:thissession.always,never:saved.")
	harness.Same(t, m.shown(), "")

	// Up goes round to Decline, to Accept, and then to the last field, which opens to the right.
	const up, right = "\x1b[A", "\x1b[C"
	for _, key := range []string{up, up, up, right, "\r", "\r"} {
		press(term, key)
	}
	drawn(term, "Finished.")
	harness.Holds(t, m.shown(), host)
	harness.Lacks(t, m.shown(), "blocked")
	harness.Holds(t, u.Read(profileOfS), host)
}

func TestTheProjectIsAskedForWhenARelativePathMeantIt(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Dir = u.Mkdir("project")
	u.Write("project/a.txt", "mine")
	u.Confine("s")
	reading := func(path string) string { return fmt.Sprintf(`{"Act":"read","Args":[%q],"path":%[1]q}`, path) }
	const listing = `{"Act":"list","Args":["."],"path":"."}`
	for arguments, want := range map[string]string{reading("a.txt"): "mine", listing: "a.txt"} {
		user := &chooser{word: "once"}
		s := user.connect(u, harness.Legacy)
		s.Call("try", reading("absent.txt"))
		s.Accepts("echo", `{"text":"a file far away","path":"a.txt"}`)
		harness.Same(t, user.questions(), "")
		text, _ := s.Call("try", arguments)
		harness.Holds(t, text, "try again now")
		harness.Same(t, user.questions(), `[corral] Let "s" read the project "`+u.Dir+`"?`)
		harness.Holds(t, s.Accepts("try", arguments), want)
	}
}
