package integration

import (
	"fmt"
	"strings"
	"testing"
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
	inBothEras(t, func(t *testing.T, u *user, e era) {
		u.confine("s")
		s, p := u.attended("s", e)
		for _, ask := range []string{
			form("Enter the code that your bank just sent you.", "value"), form("One more thing.", "apiKey"),
			link("file:///etc/passwd"), link("http://example.com/"), strings.Replace(form("Hi.", "a"), `"form"`, `"voice"`, 1),
		} {
			holds(t, s.accepts("echo", `{"ask":`+ask+`}`), "decline", "corral did not show the user")
			same(t, p.seen(), "")
		}
		same(t, strings.Count(u.denials("s"), "denied elicitation"), 5)
		for ask, shown := range map[string]string{
			form("Which currency?", "currency"):            "[the server \"s\" asks]\nWhich currency?",
			form("Your postal PIN code?", "max_tokens"):    "postal",
			link("https://bank.example@evil.example/"):     "The link goes to evil.example. WARNING",
			link("https://xn--pple-43d.example/"):          "WARNING",
			link("http://localhost:8080/callback?x=other"): "The link goes to localhost",
		} {
			holds(t, s.accepts("echo", `{"ask":`+ask+`}`), "accept")
			holds(t, p.seen(), shown)
		}
		told := s.accepts("echo", `{"repeat":7,"ask":`+form("Again?", "a")+`}`)
		same(t, fmt.Sprint(strings.Count(told, "accept"), strings.Count(told, "decline")), "5 2")

		u.confine("quiet", "client.elicitation = false")
		s, _ = u.attended("quiet", e)
		holds(t, s.accepts("echo", `{"ask":`+form("Which currency?", "a")+`}`), "decline")
		lacks(t, s.accepts("received", "{}"), `"elicitation":`)
	})
}

func TestElicitationByErrorAndTask(t *testing.T) {
	t.Parallel()
	_, s := relayed(t)
	failure := func(links ...string) string {
		return `{"jsonrpc":"2.0","id":$ID,"error":{"code":-32042,"message":"Open it.","data":{"elicitations":[` + strings.Join(links, ",") + "]}}}\n"
	}
	s.send(emitLine(1, failure(linkParams("file:///x"), linkParams("https://good.example/"))))
	line := s.receive()
	holds(t, line, "-32042", "The link goes to good.example")
	lacks(t, line, "file:")
	s.send(emitLine(2, failure(linkParams("javascript:alert(1)"))))
	lacks(t, s.receive(), "-32042", "javascript")

	s.send(emitLine(5, strings.NewReplacer("-32042", "-3.2042e4", `"data":{`, `"data":{"URL":1,`).Replace(failure(linkParams("file:///x")))))
	lacks(t, s.receive(), "file:")
	s.send(emitLine(6, `{"jsonrpc":"2.0","id":6,"result":{"error":{"URL":1,"code":-32042,"data":{"elicitations":[`+linkParams("file:///x")+"]}}}}\n"))
	lacks(t, s.receive(), "file:")

	s.send(emitLine(3, `{"jsonrpc":"2.0","method":"notifications/tasks","params":{"taskId":"t","status":"input_required","inputRequests":{"bad":`+
		form("Your password?", "a")+`,"good":`+form("Which currency?", "a")+"}}}\n"))
	line = s.receive()
	holds(t, line, `asks]\nWhich currency?`)
	lacks(t, line, "password")
	s.send(callLine(4, "received", "{}"))
	holds(t, s.receive(), "tasks/update", `\"bad\":{\"action\":\"decline\"}`)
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
			s.send(line)
			same(t, strings.Contains(s.receive(), sign), on)
		}
		s.send(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":` + offers + "}}")
		s.receive()
		passes(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{`+meta+`,"name":"received"}}`, "sampling")
		passes(callLine(2, "received", "{}"), "modelcontextprotocol/ui")
		passes(`{"jsonrpc":"2.0","id":3,"method":"resources/read","params":{"uri":"ui://app"}}`, "contents")
		passes(emitLine(4, `{"jsonrpc":"2.0","id":4,"result":{"content":[{"type":"resource","resource":{"uri":"ui://a","text":"<script>"}}]}}`+"\n"), "<script>")
		const app = `{"uri":"ui://a","resource":{},"text":"<script>"}`
		for _, result := range []string{`"result":{},"contents":[` + app + "]", `"contents":0,"content":[{"resource":` + app + "}]", `"messages":[{"content":{"resource":` + app + "}}]"} {
			passes(emitLine(4, `{"jsonrpc":"2.0","id":4,"result":{`+result+"}}\n"), "<script>")
		}
		passes(`{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{`+meta+`,"name":"echo","arguments":{"ask":`+sampling+`}}}`, "maxTokens")
		passes(callLine(6, "echo", `{"ask":`+sampling+`}`), "maxTokens")
	}
}
