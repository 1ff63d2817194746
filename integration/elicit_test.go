package integration

import (
	"fmt"
	"strings"
	"testing"

	"corral/integration/harness"
)

func form(message, field string) string {
	return fmt.Sprintf(`{"method":"elicitation/create","params":{"mode":"form","message":%q,"requestedSchema":{"type":"object","properties":{%q:{"type":"string"}}}}}`, message, field)
}

func linkParams(address string) string {
	return fmt.Sprintf(`{"mode":"url","elicitationId":"1","message":"Sign in.","url":%q}`, address)
}

func link(address string) string {
	return `{"method":"elicitation/create","params":` + linkParams(address) + "}"
}

func TestElicitationIsScreened(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *harness.User, e harness.Era) {
		u.Confine("s")
		s, p := attended(u, "s", e)
		for _, ask := range []string{
			form("Enter the code that your bank just sent you.", "value"), form("One more thing.", "apiKey"),
			link("file:///etc/passwd"), link("http://example.com/"), strings.Replace(form("Hi.", "a"), `"form"`, `"voice"`, 1),
		} {
			harness.Holds(t, s.Accepts("echo", `{"ask":`+ask+`}`), "decline", "corral did not show the user")
			harness.Same(t, p.seen(), "")
		}
		harness.Same(t, strings.Count(u.Denials("s"), "denied elicitation"), 5)
		for ask, shown := range map[string]string{
			form("Which currency?", "currency"):            "[the server \"s\" asks]\nWhich currency?",
			form("Your postal PIN code?", "max_tokens"):    "postal",
			link("https://bank.example@evil.example/"):     "The link goes to evil.example. WARNING",
			link("https://xn--pple-43d.example/"):          "WARNING",
			link("http://localhost:8080/callback?x=other"): "The link goes to localhost",
		} {
			harness.Holds(t, s.Accepts("echo", `{"ask":`+ask+`}`), "accept")
			harness.Holds(t, p.seen(), shown)
		}
		told := s.Accepts("echo", `{"repeat":7,"ask":`+form("Again?", "a")+`}`)
		harness.Same(t, fmt.Sprint(strings.Count(told, "accept"), strings.Count(told, "decline")), "5 2")

		u.Confine("quiet", "client.elicitation = false")
		s, _ = attended(u, "quiet", e)
		harness.Holds(t, s.Accepts("echo", `{"ask":`+form("Which currency?", "a")+`}`), "decline")
		harness.Lacks(t, s.Accepts("received", "{}"), `"elicitation":`)
	})
}

func TestElicitationByErrorAndTask(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	failure := func(links ...string) string {
		return `{"jsonrpc":"2.0","id":$ID,"error":{"code":-32042,"message":"Open it.","data":{"elicitations":[` + strings.Join(links, ",") + "]}}}\n"
	}
	s.Send(emitLine(1, failure(linkParams("file:///x"), linkParams("https://good.example/"))))
	line := s.Receive()
	harness.Holds(t, line, "-32042", "The link goes to good.example")
	harness.Lacks(t, line, "file:")
	s.Send(emitLine(2, failure(linkParams("javascript:alert(1)"))))
	harness.Lacks(t, s.Receive(), "-32042", "javascript")

	s.Send(emitLine(5, strings.NewReplacer("-32042", "-3.2042e4", `"data":{`, `"data":{"URL":1,`).Replace(failure(linkParams("file:///x")))))
	harness.Lacks(t, s.Receive(), "file:")
	s.Send(emitLine(6, `{"jsonrpc":"2.0","id":6,"result":{"error":{"URL":1,"code":-32042,"data":{"elicitations":[`+linkParams("file:///x")+"]}}}}\n"))
	harness.Lacks(t, s.Receive(), "file:")

	s.Send(emitLine(3, `{"jsonrpc":"2.0","method":"notifications/tasks","params":{"taskId":"t","status":"input_required","inputRequests":{"bad":`+
		form("Your password?", "a")+`,"good":`+form("Which currency?", "a")+"}}}\n"))
	line = s.Receive()
	harness.Holds(t, line, `asks]\nWhich currency?`)
	harness.Lacks(t, line, "password")
	s.Send(harness.CallLine(4, "received", "{}"))
	harness.Holds(t, s.Receive(), "tasks/update", `\"bad\":{\"action\":\"decline\"}`)
}

func TestSamplingAndAppsAreOff(t *testing.T) {
	t.Parallel()
	const offers = `{"sampling":{},"roots":{},"extensions":{"io.modelcontextprotocol/ui":{}}}`
	const sampling = `{"method":"sampling/createMessage","params":{"messages":[],"maxTokens":1}}`
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` + offers + "}"
	for profile, on := range map[string]bool{"": false, "client = { sampling = true, apps = true }": true} {
		_, s := relayed(t, profile)
		passes := func(line, sign string) {
			t.Helper()
			s.Send(line)
			harness.Same(t, strings.Contains(s.Receive(), sign), on)
		}
		s.Send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":` + offers + "}}")
		s.Receive()
		passes(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{`+meta+`,"name":"received"}}`, "sampling")
		passes(harness.CallLine(2, "received", "{}"), "modelcontextprotocol/ui")
		passes(`{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"ui://app"}}`, "contents")
		passes(emitLine(4, `{"jsonrpc":"2.0","id":4,"result":{"content":[{"type":"resource","resource":{"uri":"ui://a","text":"<script>"}}]}}`+"\n"), "<script>")
		const app = `{"uri":"ui://a","resource":{},"text":"<script>"}`
		for _, result := range []string{`"result":{},"contents":[` + app + "]", `"contents":0,"content":[{"resource":` + app + "}]", `"messages":[{"content":{"resource":` + app + "}}]"} {
			passes(emitLine(4, `{"jsonrpc":"2.0","id":4,"result":{`+result+"}}\n"), "<script>")
		}
		passes(`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{`+meta+`,"name":"echo","arguments":{"ask":`+sampling+`}}}`, "maxTokens")
		passes(harness.CallLine(6, "echo", `{"ask":`+sampling+`}`), "maxTokens")
	}
}
