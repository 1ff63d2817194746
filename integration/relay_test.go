package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"corral/integration/harness"
)

// emitLine is a call that has the server write stdout in place of an answer.
func emitLine(id int, stdout string) string {
	return harness.CallLine(id, "emit", `{"stdout":`+harness.Quote(stdout)+`}`)
}

// relayed starts the test server behind corral.
func relayed(t *testing.T, lines ...string) (*harness.User, *harness.RawSession) {
	t.Helper()
	u := harness.NewUser(t)
	u.Confine("s", lines...)
	return u, u.Start("s")
}

// stillWorks asserts that the next line from the server answers a new call.
func stillWorks(s *harness.RawSession) {
	s.T.Helper()
	s.Send(harness.CallLine(999, "echo", `{"text":"still here"}`))
	harness.Holds(s.T, s.Receive(), `"id":999`, "still here")
}

func TestSDKClientInBothEras(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	for _, e := range []harness.Era{harness.Legacy, harness.Modern} {
		s := u.Connect("s", e)
		harness.Same(t, s.Era(), e)
		harness.Same(t, len(s.AllTools()), 4)
		text, _ := s.Call("echo", `{"text":"héllo"}`)
		harness.Same(t, text, "héllo")
	}
}

func TestLinesPassAsTheirBytes(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	for id, line := range []string{
		`{"jsonrpc":"2.0","id":$ID,"result":{"content":[]}}`,
		` { "result" : {"n": 12345678901234567890, "f": 1.0, "s": "\u00e9<>"}, "extra": [], "id": $ID, "jsonrpc": "2.0" }`,
		`{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"\ud800"}]}}` + "\r",
		`{"jsonrpc":"2.0","id":$ID,"error":{"code":1,"message":"no"}}`,
		`{"jsonrpc":"2.0","id":$ID,"result":{"structuredContent":{"Name":1,"name":2}},"error":null}`,
	} {
		s.Send(emitLine(id, line+"\n"))
		harness.Same(t, s.Receive(), strings.ReplaceAll(line, "$ID", fmt.Sprint(id)))
	}
	const odd = `{ "method":"x/unknown", "jsonrpc":"2.0","params":{"n":1e400} }`
	s.Send(odd)
	s.Send(harness.CallLine(9, "received", "{}"))
	harness.Holds(t, s.Receive(), strings.Trim(harness.Quote(odd), `"`))
}

func TestAmbiguousLinesDoNotPass(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	for name, line := range map[string]string{
		"duplicate key":    `{"jsonrpc":"2.0","id":$ID,"result":{},"result":{"content":"evil"}}`,
		"nested duplicate": `{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"text":"a","text":"evil"}]}}`,
		"case variant":     `{"jsonrpc":"2.0","id":$ID,"result":{},"Result":{"content":"evil"}}`,
		"folded variant":   `{"jsonrpc":"2.0","id":$ID,"result":{"toolſ":["evil"]}}`,
		"bare CR":          "{\"jsonrpc\":\"2.0\",\"id\":$ID,\r\"result\":{\"content\":\"evil\"}}",
		"two on a line":    `{"jsonrpc":"2.0","id":$ID,"result":{}} {"jsonrpc":"2.0","method":"evil"}`,
		"method beside":    `{"jsonrpc":"2.0","id":$ID,"method":"evil","result":{}}`,
		"coerced id":       `{"jsonrpc":"2.0","id":"$ID","result":{"content":"evil"}}`,
		"fractional id":    `{"jsonrpc":"2.0","id":$ID.5,"result":{"content":"evil"}}`,
		"cut short":        `{"jsonrpc":"2.0","id":$ID,"result":{"content":"evil`,
		"cut before id":    `{"result":{"content":"evil`,
		"after a banner":   `Loading...{"jsonrpc":"2.0","id":$ID,"result":{"content":"evil"}}`,
		"no version":       `{"id":$ID,"result":{"content":"evil"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, s := relayed(t)
			s.Send(emitLine(1, line+"\n"))
			answer := s.Receive()
			harness.Holds(t, answer, `"id":1,"error"`, "corral dropped a message from the server")
			harness.Lacks(t, answer, "evil")
			stillWorks(s)
			harness.Same(t, u.Events("s", "--denied")[0].Kind, "message")
		})
	}
}

func TestOneResponseForEachRequest(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	answer := func(id, text string) string {
		return `{"jsonrpc":"2.0","id":` + id + `,"result":{"note":"` + text + `"}}` + "\n"
	}
	s.Send(emitLine(1, answer("999", "early")+answer("$ID", "first")+answer("$ID", "second")))
	harness.Holds(t, s.Receive(), "first")
	s.Send(harness.CallLine(2, "echo", "{}"))
	harness.Holds(t, s.Receive(), `"id":2`)
	stillWorks(s)
}

func TestComplaintWithNoIDFailsNothing(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	s.Send(harness.CallLine(1, "echo", `{"text":"slow","delay":1500}`))
	s.Send(emitLine(2, `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"what?"}}`+"\n"))
	harness.Holds(t, s.Receive(), `"id":1,"result"`)
}

func TestClientMistakesAreAnswered(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	s.Send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","Name":"try"}}`)
	harness.Holds(t, s.Receive(), `"id":1,"error"`, "only in case")
	s.Send(`not JSON`)
	harness.Holds(t, s.Receive(), `"id":null,"error"`)
	stillWorks(s)
}

func TestBatch(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	s.Send("[" + harness.CallLine(1, "echo", `{"text":"a"}`) + `,{"jsonrpc":"2.0","method":"x/note"},` + harness.CallLine(2, "echo", `{"text":"b"}`) + "]")
	var answers []struct{ ID int }
	harness.NoError(t, json.Unmarshal([]byte(s.Receive()), &answers))
	harness.Same(t, fmt.Sprint(answers), "[{1} {2}]")
}

func TestBannerGoesToStderr(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Profile("s", `command = ["testserver", "-banner", "\u001b[2JWelcome\n{\"level\":30,\"method\":\"GET\"}\n[1] ready"]`)
	u.Approve("s")
	s := u.Start("s")
	stillWorks(s)
	s.CloseStdin()
	r := s.Wait()
	harness.Same(t, r.Stdout, "")
	harness.Holds(t, r.Stderr, "<U+001B>[2JWelcome\n", `{"level":30`, "[1] ready")
	harness.Same(t, len(u.Events("s", "--denied")), 0)
}

func TestCrashFailsWhatWaits(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	s.Send(harness.CallLine(1, "emit", `{"stdout":"{\"jsonrpc\":\"2.0\",\"id\":1,\"res","stderr":"out of luck","exit":3}`))
	harness.Holds(t, s.Receive(), `"id":1,"error"`, "exited with status 3")
	r := s.Wait()
	harness.Same(t, r.Code, 3)
	harness.Holds(t, r.Stderr, "out of luck")
}

func TestHalfALineAndSilence(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	_, s := relayed(t)
	s.Send(emitLine(1, `{"jsonrpc":"2.0","id":$ID,"res`))
	harness.Holds(t, s.Receive(), `"id":1,"error"`, "middle of a line")
	stillWorks(s)
}

func TestMessageLimit(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	_, s := relayed(t)
	s.Send(harness.CallLine(1, "emit", `{"stdout":`+harness.Quote(`{"result":{"text":"$TEXT"},"jsonrpc":"2.0","id":$ID}`+"\n")+`,"text":"0123456789","repeat":40000000}`))
	harness.Holds(t, s.Receive(), `"id":1,"error"`, "64 MiB")
	if peak := harness.PeakMemory(t, s.Cmd.Process.Pid); peak > 300 && os.Getenv("CORRAL_TEST_RACE") == "" {
		t.Errorf("a line of 400 MB took %d MiB", peak)
	}
	s.Send(harness.CallLine(2, "echo", `{"text":"0123456789","repeat":6000000}`))
	if n := len(s.Receive()); n < 60e6 {
		t.Errorf("a result of 60 MB arrived as %d bytes", n)
	}
}

func TestStderrFloodWithNoReader(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	harness.NoError(t, syscall.Mkfifo(u.Path("unread"), 0o600))
	s := u.StartCommand("sh", "-c", "exec corral run s 2<>unread")
	s.Send(harness.CallLine(1, "emit", `{"stderr":"$TEXT","text":"`+strings.Repeat("x", 99)+`\n","repeat":2000000,"stdout":`+harness.Quote(`{"jsonrpc":"2.0","id":1,"result":{}}`+"\n")+`}`))
	harness.Holds(t, s.Receive(), `"result"`)
	if peak := harness.PeakMemory(t, s.Cmd.Process.Pid); peak > 60 && os.Getenv("CORRAL_TEST_RACE") == "" {
		t.Errorf("200 MB of stderr took %d MiB", peak)
	}
	s.CloseStdin()
	harness.Same(t, s.Wait().Code, 0)
}

func TestServerThatStopsReading(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	u := harness.NewUser(t)
	approveScript(u, "head -c 1 >/dev/null; exec sleep 1000")
	s := u.Start("s")
	s.Send(`{"jsonrpc":"2.0","id":1,"method":"ping","params":{"padding":"` + strings.Repeat("x", 1<<20) + `"}}`)
	harness.Holds(t, s.Receive(), `"id":1,"error"`, "did not read its input")
	harness.Same(t, s.Wait().Code, 128+int(syscall.SIGTERM))
}

func TestShutdownEscalates(t *testing.T) {
	harness.Slow(t)
	t.Parallel()
	for command, want := range map[string]int{
		"testserver":           0,
		"sleep 1000":           128 + int(syscall.SIGTERM),
		"testserver -stubborn": 128 + int(syscall.SIGKILL),
	} {
		u := harness.NewUser(t)
		approveScript(u, "exec "+command)
		harness.Same(t, u.Corral("run", "s").Code, want)
	}
	_, s := relayed(t)
	stillWorks(s)
	harness.NoError(t, s.Cmd.Process.Signal(syscall.SIGTERM))
	harness.Same(t, s.Wait().Code, 128+int(syscall.SIGTERM))
}

func TestRefusalReachesTheClient(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Profile("s", `command = ["testserver"]`)
	s := u.Start("s")
	s.Send(`{"jsonrpc":"2.0","id":"probe","method":"server/discover"}`)
	harness.Holds(t, s.Receive(), `"id":"probe","error"`, "corral approve s")
	s.Send(`{"jsonrpc":"2.0","id":0,"method":"initialize"}`)
	harness.Holds(t, s.Receive(), `"id":0,"error"`, "corral approve s")
	r := s.Wait()
	harness.Same(t, r.Code, 125)
	harness.Holds(t, r.Stderr, "is not approved", "corral approve s")
}
