package integration

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

func callLine(id int, tool, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, id, tool, arguments)
}

func quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

// emitLine is a call that has the server write stdout in place of an answer.
func emitLine(id int, stdout string) string {
	return callLine(id, "emit", `{"stdout":`+quote(stdout)+`}`)
}

// relayed starts the test server behind corral.
func relayed(t *testing.T, lines ...string) (*user, *rawSession) {
	t.Helper()
	u := newUser(t)
	u.confine("s", lines...)
	return u, u.start("s")
}

// stillWorks asserts that the next line from the server answers a new call.
func (s *rawSession) stillWorks() {
	s.t.Helper()
	s.send(callLine(999, "echo", `{"text":"still here"}`))
	holds(s.t, s.receive(), `"id":999`, "still here")
}

// peakMemory returns the most that a process has had resident, in MiB.
func peakMemory(t testing.TB, pid int) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	noError(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(rest, &kib)
	noError(t, err)
	return kib >> 10
}

func TestSDKClientInBothEras(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	for _, e := range []era{legacy, modern} {
		s := u.connect("s", e)
		same(t, s.era(), e)
		same(t, len(s.tools()), 4)
		text, _ := s.call("echo", `{"text":"héllo"}`)
		same(t, text, "héllo")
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
		s.send(emitLine(id, line+"\n"))
		same(t, s.receive(), strings.ReplaceAll(line, "$ID", fmt.Sprint(id)))
	}
	const odd = `{ "method":"x/unknown", "jsonrpc":"2.0","params":{"n":1e400} }`
	s.send(odd)
	s.send(callLine(9, "received", "{}"))
	holds(t, s.receive(), strings.Trim(quote(odd), `"`))
}

func TestAmbiguousLinesDoNotPass(t *testing.T) {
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
			s.send(emitLine(1, line+"\n"))
			answer := s.receive()
			holds(t, answer, `"id":1,"error"`, "corral dropped a message from the server")
			lacks(t, answer, "evil")
			s.stillWorks()
			same(t, u.events("s", "--denied")[0].Kind, "message")
		})
	}
}

func TestOneResponseForEachRequest(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	answer := func(id, text string) string {
		return `{"jsonrpc":"2.0","id":` + id + `,"result":{"note":"` + text + `"}}` + "\n"
	}
	s.send(emitLine(1, answer("999", "early")+answer("$ID", "first")+answer("$ID", "second")))
	holds(t, s.receive(), "first")
	s.send(callLine(2, "echo", "{}"))
	holds(t, s.receive(), `"id":2`)
	s.stillWorks()
}

func TestComplaintWithNoIDFailsNothing(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	s.send(callLine(1, "echo", `{"text":"slow","delay":1500}`))
	s.send(emitLine(2, `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"what?"}}`+"\n"))
	holds(t, s.receive(), `"id":1,"result"`)
}

func TestClientMistakesAreAnswered(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	s.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","Name":"try"}}`)
	holds(t, s.receive(), `"id":1,"error"`, "only in case")
	s.send(`not JSON`)
	holds(t, s.receive(), `"id":null,"error"`)
	s.stillWorks()
}

func TestBatch(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	s.send("[" + callLine(1, "echo", `{"text":"a"}`) + `,{"jsonrpc":"2.0","method":"x/note"},` + callLine(2, "echo", `{"text":"b"}`) + "]")
	var answers []struct{ ID int }
	noError(t, json.Unmarshal([]byte(s.receive()), &answers))
	same(t, fmt.Sprint(answers), "[{1} {2}]")
}

func TestBannerGoesToStderr(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.profile("s", `command = ["testserver", "-banner", "\u001b[2JWelcome\n{\"level\":30,\"method\":\"GET\"}\n[1] ready"]`)
	u.approve("s")
	s := u.start("s")
	s.stillWorks()
	s.closeStdin()
	r := s.wait()
	same(t, r.stdout, "")
	holds(t, r.stderr, "<U+001B>[2JWelcome\n", `{"level":30`, "[1] ready")
	same(t, len(u.events("s", "--denied")), 0)
}

func TestCrashFailsWhatWaits(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	s.send(callLine(1, "emit", `{"stdout":"{\"jsonrpc\":\"2.0\",\"id\":1,\"res","stderr":"out of luck","exit":3}`))
	holds(t, s.receive(), `"id":1,"error"`, "exited with status 3")
	r := s.wait()
	same(t, r.code, 3)
	holds(t, r.stderr, "out of luck")
}

func TestHalfALineAndSilence(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	s.send(emitLine(1, `{"jsonrpc":"2.0","id":$ID,"res`))
	holds(t, s.receive(), `"id":1,"error"`, "middle of a line")
	s.stillWorks()
}

func TestMessageLimit(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	s.send(callLine(1, "emit", `{"stdout":`+quote(`{"result":{"text":"$TEXT"},"jsonrpc":"2.0","id":$ID}`+"\n")+`,"text":"0123456789","repeat":40000000}`))
	holds(t, s.receive(), `"id":1,"error"`, "64 MiB")
	if peak := peakMemory(t, s.cmd.Process.Pid); peak > 300 && os.Getenv("CORRAL_TEST_RACE") == "" {
		t.Errorf("a line of 400 MB took %d MiB", peak)
	}
	s.send(callLine(2, "echo", `{"text":"0123456789","repeat":6000000}`))
	if n := len(s.receive()); n < 60e6 {
		t.Errorf("a result of 60 MB arrived as %d bytes", n)
	}
}

func TestStderrFloodWithNoReader(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.confine("s")
	noError(t, syscall.Mkfifo(u.path("unread"), 0o600))
	s := u.startCommand("sh", "-c", "exec corral run s 2<>unread")
	s.send(callLine(1, "emit", `{"stderr":"$TEXT","text":"`+strings.Repeat("x", 99)+`\n","repeat":2000000,"stdout":`+quote(`{"jsonrpc":"2.0","id":1,"result":{}}`+"\n")+`}`))
	holds(t, s.receive(), `"result"`)
	if peak := peakMemory(t, s.cmd.Process.Pid); peak > 60 && os.Getenv("CORRAL_TEST_RACE") == "" {
		t.Errorf("200 MB of stderr took %d MiB", peak)
	}
	s.closeStdin()
	same(t, s.wait().code, 0)
}

func TestServerThatNeverReads(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.profile("s", `command = ["sleep", "1000"]`)
	u.approve("s")
	s := u.start("s")
	s.send(`{"jsonrpc":"2.0","id":1,"method":"ping","params":{"padding":"` + strings.Repeat("x", 1<<20) + `"}}`)
	holds(t, s.receive(), `"id":1,"error"`, "did not read its input")
	same(t, s.wait().code, 128+int(syscall.SIGTERM))
}

func TestShutdownEscalates(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]int{
		`"testserver"`:              0,
		`"sleep", "1000"`:           128 + int(syscall.SIGTERM),
		`"testserver", "-stubborn"`: 128 + int(syscall.SIGKILL),
	} {
		u := newUser(t)
		u.profile("s", "command = ["+command+"]")
		u.approve("s")
		same(t, u.corral("run", "s").code, want)
	}
	_, s := relayed(t)
	s.stillWorks()
	noError(t, s.cmd.Process.Signal(syscall.SIGTERM))
	same(t, s.wait().code, 128+int(syscall.SIGTERM))
}

func TestRefusalReachesTheClient(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.profile("s", `command = ["testserver"]`)
	s := u.start("s")
	s.send(`{"jsonrpc":"2.0","id":"probe","method":"server/discover"}`)
	holds(t, s.receive(), `"id":"probe","error"`, "corral approve s")
	s.send(`{"jsonrpc":"2.0","id":0,"method":"initialize"}`)
	holds(t, s.receive(), `"id":0,"error"`, "corral approve s")
	r := s.wait()
	same(t, r.code, 125)
	holds(t, r.stderr, "is not approved", "corral approve s")
}
