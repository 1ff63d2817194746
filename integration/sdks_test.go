package integration

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"corral/integration/harness"
)

// A transcript is what a client saw of a server.
type transcript struct {
	Era     harness.Era
	Tools   []json.RawMessage
	Replies []toolReply
}

type toolReply struct {
	Text    string
	IsError bool
}

// An sdkClient connects to a command, lists its tools and makes the calls.
type sdkClient func(u *harness.User, command []string, calls []harness.ToolCall) transcript

var sdkClients = []struct {
	name string
	asks harness.Era
	talk sdkClient
}{
	{"go-legacy", harness.Legacy, goClient(harness.Legacy)},
	{"go-modern", harness.Modern, goClient(harness.Modern)},
	{"ts1", harness.Legacy, typeScriptClient("v1")},
	{"ts2-legacy", harness.Legacy, typeScriptClient("v2")},
	{"ts2-modern", harness.Modern, typeScriptClient("v2-modern")},
}

func goClient(e harness.Era) sdkClient {
	return func(u *harness.User, command []string, calls []harness.ToolCall) transcript {
		s := u.ConnectTo(e, command...)
		defer s.Close()
		seen := transcript{Era: s.Era()}
		for _, tool := range s.AllTools() {
			seen.Tools = append(seen.Tools, json.RawMessage(harness.ToJSON(tool)))
		}
		for _, c := range calls {
			text, isError := s.Call(c.Tool, c.Arguments)
			seen.Replies = append(seen.Replies, toolReply{text, isError})
		}
		return seen
	}
}

func typeScriptClient(sdk string) sdkClient {
	return func(u *harness.User, command []string, calls []harness.ToolCall) transcript {
		driver := []string{
			"NODE_PATH=" + harness.Fixture(u.T, "servers", "node_modules"),
			"node", harness.Testdata("client.cjs"), sdk, harness.ToJSON(calls),
		}
		var seen transcript
		harness.NoError(u.T, json.Unmarshal([]byte(u.MustRun("env", append(driver, command...)...)), &seen))
		return seen
	}
}

// withEachSDK checks that every client gets the same tools from a confined server as from the bare
// one, and that the calls work. Newest is the latest era that the server speaks. After, unless nil,
// checks what the calls did.
func withEachSDK(t *testing.T, newest harness.Era, setUp func(*harness.User) harness.RealServer, after func(*harness.User)) {
	for _, client := range sdkClients {
		t.Run(client.name, func(t *testing.T) {
			u := harness.NewUser(t)
			server := setUp(u)
			server.Install(u, "real")
			bare := client.talk(u, server.Command, nil)
			confined := client.talk(u, []string{"corral", "run", "real"}, server.Calls)

			if want := min(client.asks, newest); confined.Era != want {
				t.Errorf("protocol version %q, want %q", confined.Era, want)
			}
			if got, want := withoutNoteProperty(harness.ToJSON(confined.Tools)), harness.ToJSON(bare.Tools); got != want || len(bare.Tools) == 0 {
				t.Errorf("tools:\n%s\nthe bare server's:\n%s", got, want)
			}
			for i, c := range server.Calls {
				if got := confined.Replies[i]; got.IsError != c.Fails || !strings.Contains(got.Text, c.Want) {
					t.Errorf("%s %s = %+v, want %q and IsError:%t", c.Tool, c.Arguments, got, c.Want, c.Fails)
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
