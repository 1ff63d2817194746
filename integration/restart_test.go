package integration

import (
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
