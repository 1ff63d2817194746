package integration

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A toolCall is a call to make, and what must come of it.
type toolCall struct {
	Tool, Arguments string
	want            string // part of the result's text
	fails           bool
}

// A transcript is what a client saw of a server.
type transcript struct {
	Era     era
	Tools   []json.RawMessage
	Replies []toolReply
}

type toolReply struct {
	Text    string
	IsError bool
}

// An sdkClient connects to a command, lists its tools and makes the calls.
type sdkClient func(u *user, command []string, calls []toolCall) transcript

var sdkClients = []struct {
	name string
	asks era
	talk sdkClient
}{
	{"go-legacy", legacy, goClient(legacy)},
	{"go-modern", modern, goClient(modern)},
	{"ts1", legacy, typeScriptClient("v1")},
	{"ts2-legacy", legacy, typeScriptClient("v2")},
	{"ts2-modern", modern, typeScriptClient("v2-modern")},
}

func goClient(e era) sdkClient {
	return func(u *user, command []string, calls []toolCall) transcript {
		s := u.connectTo(e, command...)
		defer s.Close()
		seen := transcript{Era: s.era()}
		for _, tool := range s.tools() {
			seen.Tools = append(seen.Tools, json.RawMessage(toJSON(tool)))
		}
		for _, c := range calls {
			text, isError := s.call(c.Tool, c.Arguments)
			seen.Replies = append(seen.Replies, toolReply{text, isError})
		}
		return seen
	}
}

func typeScriptClient(sdk string) sdkClient {
	return func(u *user, command []string, calls []toolCall) transcript {
		driver := []string{
			"NODE_PATH=" + fixture(u.t, "servers", "node_modules"),
			"node", filepath.Join(suite.Scratch, "testdata/client.cjs"), sdk, toJSON(calls),
		}
		var seen transcript
		noError(u.t, json.Unmarshal([]byte(u.mustRun("env", append(driver, command...)...)), &seen))
		return seen
	}
}

// A realServer is a published server, set up for one user.
type realServer struct {
	command []string
	access  string // the profile, less its command
	calls   []toolCall
}

// npmServer returns the program of @modelcontextprotocol/server-NAME.
func npmServer(t testing.TB, name string) string {
	t.Helper()
	return fixture(t, "servers", "node_modules/.bin/mcp-server-"+name)
}

// install writes the server's profile and approves it.
func (s realServer) install(u *user, name string) {
	u.t.Helper()
	u.profile(name, fmt.Sprintf("command = %s\n%s\n", toJSON(s.command), s.access))
	u.approve(name)
}

// withEachSDK checks that every client gets the same tools from a confined server as from the bare
// one, and that the calls work. Newest is the latest era that the server speaks. After, unless nil,
// checks what the calls did.
func withEachSDK(t *testing.T, newest era, setUp func(*user) realServer, after func(*user)) {
	for _, client := range sdkClients {
		t.Run(client.name, func(t *testing.T) {
			u := newUser(t)
			server := setUp(u)
			server.install(u, "real")
			bare := client.talk(u, server.command, nil)
			confined := client.talk(u, []string{"corral", "run", "real"}, server.calls)

			if want := min(client.asks, newest); confined.Era != want {
				t.Errorf("protocol version %q, want %q", confined.Era, want)
			}
			if got, want := withoutNoteProperty(toJSON(confined.Tools)), toJSON(bare.Tools); got != want || len(bare.Tools) == 0 {
				t.Errorf("tools:\n%s\nthe bare server's:\n%s", got, want)
			}
			for i, c := range server.calls {
				if got := confined.Replies[i]; got.IsError != c.fails || !strings.Contains(got.Text, c.want) {
					t.Errorf("%s %s = %+v, want %q and IsError:%t", c.Tool, c.Arguments, got, c.want, c.fails)
				}
			}
			if after != nil {
				after(u)
			}
		})
	}
}

// withoutNoteProperty takes out the one thing that corral adds to a list: room for its notes in a closed outputSchema.
func withoutNoteProperty(tools string) string {
	return regexp.MustCompile(`"corral_note":\{[^{}]*\},|,"corral_note":\{[^{}]*\}`).ReplaceAllString(tools, "")
}
