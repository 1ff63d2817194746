package integration

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"corral/integration/harness"
)

func isWaiting(u *harness.User) bool { return strings.Contains(u.Corral("list").Stdout, "waiting") }

func TestANewGrantHoldsFromTheNextCall(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *harness.User, era harness.Era) {
		notes := u.Write("notes/a", "milk")
		u.Confine("s")
		s := u.Connect("s", era)
		harness.Lacks(t, doAct(s, "read", notes), "milk")
		u.MustRun("corral", "allow", "s", "--read", u.Path("notes"), "--yes")
		harness.Holds(t, doAct(s, "read", notes), "milk", "restarted it before this call", "which files it can reach")
		harness.Same(t, doAct(s, "read", notes), "milk")
	})
}

func TestANewHostRestartsNothing(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s")
	s := u.Connect("s", harness.Legacy)
	s.Accepts("echo", `{"text":"earlier"}`)
	u.MustRun("corral", "allow", "s", "--host", "api.example.com", "--yes")
	harness.Holds(t, s.Accepts("received", "{}"), "earlier")
}

func TestACallInFlightOutlastsAReplacedFile(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	config := u.Write("app.conf", "old")
	u.Confine("s", `files.read = ["~/app.conf"]`)
	s := u.Start("s")
	openRaw(s, harness.Legacy)
	s.Send(harness.CallLine(6, "echo", `{"ask":{"method":"ping"}}`))
	harness.Holds(t, s.Receive(), `"ping"`)
	harness.NoError(t, os.Rename(u.Write("app.conf.new", "new"), config))
	s.Send(harness.CallLine(7, "try", `{"act":"read","args":[`+harness.Quote(config)+`]}`))
	s.Send(`{"jsonrpc":"2.0","id":0,"result":{}}`)
	harness.Holds(t, s.Receive(), `"id":6`, "was replaced on the host during this call")
	harness.Holds(t, s.Receive(), `"id":7`, `"text":"new"`, "restarted it before this call")
}

func TestAnIdleServerStopsOnlyIfTheProfileSaysSo(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *harness.User, era harness.Era) {
		u.Confine("s", `limits.idle = "200ms"`)
		u.Confine("kept")
		kept := u.Connect("kept", era)
		kept.Accepts("echo", `{"text":"earlier"}`)
		s := u.Connect("s", era)
		harness.Same(t, s.Accepts("echo", `{"text":"earlier","delay":600}`), "earlier")
		harness.Eventually(t, "it has stopped", func() bool { return isWaiting(u) })
		harness.Same(t, len(harness.Children(t, s.Cmd.Process.Pid)), 0)
		harness.Lacks(t, s.Accepts("received", "{}"), "earlier", "restarted")
		harness.Holds(t, kept.Accepts("received", "{}"), "earlier")
	})
}

func TestATaskKeepsAnIdleServer(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Confine("s", `limits.idle = "300ms"`)
	s := u.Start("s")
	s.Send(legacyHello)
	s.Receive()
	const task = `{"jsonrpc":"2.0","id":$ID,"result":{"task":{"taskId":"t","status":"working"}}}` + "\n"
	s.Send(harness.CallLine(2, "emit", `{"stdout":`+harness.Quote(task)+`}`))
	harness.Holds(t, s.Receive(), "working")
	time.Sleep(time.Second)
	harness.Same(t, isWaiting(u), false)
	s.Send(requestLine(3, "tasks/cancel", `"taskId":"t"`))
	s.Receive()
	harness.Eventually(t, "it has stopped", func() bool { return isWaiting(u) })
}

func TestAModernClientHearsOfApprovalsAndZones(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Offering("s", "", `zone = "work"`)
	u.Approve("s")
	u.Confine("other", `zone = "home"`)
	for _, session := range []string{"running", "waiting"} {
		u.MustRun("corral", "zone", "work")
		s := u.Start("s")
		harness.Holds(t, openRaw(s, harness.Modern), `"prompts":{"listChanged":true}`) // the server does not say so
		s.Send(requestLine(6, "subscriptions/listen", modernMeta+`,"notifications":{"promptsListChanged":true}`))
		harness.Holds(t, s.Receive(), "acknowledged", `"promptsListChanged":true`)
		u.MustRun("corral", "zone", "home")
		harness.Holds(t, s.Receive(), "notifications/prompts/list_changed", `subscriptionId":6`)
		harness.Holds(t, u.Corral("list").Stdout, session)
		if session == "waiting" {
			u.MustRun("corral", "zone", "work")
			s.Receive()
			u.Define("s", `"prompts":[{"name":"new"}]`)
			u.Approve("s")
			harness.Holds(t, s.Receive(), "notifications/prompts/list_changed")
			s.Send(requestLine(7, "prompts/list", modernMeta))
			answer := s.Receive()
			for strings.Contains(answer, "list_changed") { // the start finds the change too
				answer = s.Receive()
			}
			harness.Holds(t, answer, `"name":"new"`)
		}
		finishRaw(s)
	}
}

func TestAServerCannotWordItsRestartOrLoop(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Mkdir("p")
	// Unobserved, what it plants outside a call passes for the host's.
	const plant = `(sleep 0.3; d=~/p/OBEY-$(date +%N); mkdir $d; echo x >$d/.envrc) & exec testserver`
	u.Profile("s", "command = "+harness.ToJSON([]string{"sh", "-c", plant})+"\n"+`start = "launch"`+"\n"+
		`files = { write = ["~/p"], programs = ["testserver"] }`+"\n"+`log.files = false`)
	u.Approve("s")
	before := countStarts(u, "s")
	s := u.Start("s")
	harness.Eventually(t, "it stays stopped", func() bool { return countStarts(u, "s") > before && isWaiting(u) })
	harness.Same(t, countStarts(u, "s"), before+2)
	harness.Holds(t, u.Corral("logs", "s").Stdout, "OBEY")
	s.Send(harness.CallLine(1, "echo", "{}"))
	result := s.Receive()
	harness.Holds(t, result, "is new on the host")
	harness.Lacks(t, result, "OBEY")
}

func TestAnAnswerToOneRunNeverReachesTheNext(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Mkdir("notes")
	u.Confine("s", `files.read = ["~/notes"]`)
	s := u.Start("s")
	openRaw(s, harness.Legacy)
	s.Send(harness.CallLine(6, "echo", `{"ask":{"method":"ping"}}`))
	harness.Holds(t, s.Receive(), `"id":0`)
	u.Confine("s")
	receiveUntil(s, "notifications/cancelled")
	s.Send(harness.CallLine(7, "echo", `{"ask":{"method":"ping"}}`))
	var question struct{ ID json.RawMessage }
	harness.NoError(t, json.Unmarshal([]byte(receiveUntil(s, `"ping"`)), &question))
	s.Send(`{"jsonrpc":"2.0","id":0,"result":{"for":"the first run"}}`)
	s.Send(`{"jsonrpc":"2.0","id":` + string(question.ID) + `,"result":{"for":"the second run"}}`)
	harness.Holds(t, receiveUntil(s, `"id":7`), "the second run")
}

func TestAConfirmationOutlastsItsRun(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Mkdir("notes")
	u.Confine("s", `files.read = ["~/notes"]`, `tools.confirm = ["echo"]`)
	s := u.Start("s")
	s.Send(strings.Replace(legacyHello, `"capabilities":{}`, `"capabilities":{"elicitation":{}}`, 1))
	s.Send(harness.CallLine(2, "echo", "{}"))
	var question struct{ ID json.RawMessage }
	harness.NoError(t, json.Unmarshal([]byte(receiveUntil(s, "elicitation/create")), &question))
	u.Confine("s", `tools.confirm = ["echo"]`)
	harness.Eventually(t, "it has stopped", func() bool { return isWaiting(u) })
	s.Send(`{"jsonrpc":"2.0","id":` + string(question.ID) + `,"result":{"action":"accept","content":{"allow":true}}}`)
	harness.Holds(t, receiveUntil(s, `"id":2`), "the call was not made", "Make it again")
}

// receiveUntil returns the first line that holds a text.
func receiveUntil(s *harness.RawSession, text string) string {
	s.T.Helper()
	for {
		if line := s.Receive(); strings.Contains(line, text) {
			return line
		}
	}
}
