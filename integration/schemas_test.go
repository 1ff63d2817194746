package integration

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"corral/integration/harness"
)

// typedTool is a tool of the test server's that answers with its argument "result".
func typedTool(name, outputSchema string) string {
	const input = `{"type":"object","properties":{"result":{},"stdout":{},"ask":{}}}`
	return `{"name":"` + name + `","inputSchema":` + input + `,"outputSchema":` + outputSchema + `}`
}

const countSchema = `{"type":"object","properties":{"n":{"type":"integer"},"s":{"pattern":"^[^[]*$"}},"required":["n"],"additionalProperties":false}`

// giving returns the arguments for which a typedTool gives this structured content.
func giving(structured string) string {
	return `{"result":{"content":[{"type":"text","text":"the server's words"}],"structuredContent":` + structured + `}}`
}

// verdicts returns those of a server's calls, a line each, with their reasons.
func verdicts(u *harness.User, name string) (lines []string) {
	for _, e := range u.Events(name) {
		if e.Event == "call" {
			lines = append(lines, strings.TrimSpace(e.Verdict+" "+e.Reason))
		}
	}
	return lines
}

func TestDeparturesFromASchemaAreFlagged(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *harness.User, e harness.Era) {
		u.Offering("s", harness.Tools(typedTool("count", countSchema)), `tools.prefix = "x_"`)
		u.Approve("s")
		s := u.Connect("s", e)
		s.Accepts("x_count", giving(`{"n":1}`))
		harness.Same(t, s.Accepts("x_count", giving(`{"n":"one"}`)), "the server's words")
		s.Accepts("x_count", `{"sidenote":"smuggled"}`)
		s.Call("x_count", `{"result":{"content":[],"isError":true}}`)
		harness.Holds(t, s.Accepts("x_received", "{}"), "smuggled")
		s.Close()
		got := verdicts(u, "s")
		harness.Same(t, got[0]+" "+got[3], "allowed allowed")
		harness.Same(t, got[1], `flagged its result breaks the tool's outputSchema: a value is of the wrong type ("#/properties/n")`)
		harness.Holds(t, got[2], "flagged", `not declared ("sidenote")`, "no structuredContent")
		harness.Holds(t, u.MustRun("corral", "logs", "s", "--denied"), "flagged", "#/properties/n", "sidenote")
	})
}

func TestALongResultIsCheckedToo(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	tools := harness.Tools(typedTool("count", countSchema))
	u.Offering("lax", tools)
	u.Offering("strict", tools, "tools.validate = true")
	u.Approve("lax")
	u.Approve("strict")
	long := strings.Repeat("word ", 20_000)
	lax := u.Connect("lax", harness.Legacy)
	lax.Accepts("count", giving(`{"n":1,"s":"`+long+`"}`))
	lax.Accepts("count", giving(`{"n":1,"s":"`+long+`["}`))
	lax.Close()
	harness.Same(t, strings.Count(u.Denials("lax"), "flagged call"), 1)
	harness.Holds(t, u.MustRun("corral", "logs", "lax", "--denied"), "#/properties/s")
	u.Connect("strict", harness.Legacy).Refuses("count", giving(`{"n":1,"s":"`+long+`["}`), "pattern")
}

func TestValidateRefusesWhatWouldBeFlagged(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *harness.User, e harness.Era) {
		key := harness.Token("")
		u.Setenv("API_KEY", key)
		u.Offering("s", harness.Tools(typedTool("count", countSchema), typedTool("loose", countSchema)),
			`tools.validate = true`, `tools.unpinned = ["loose"]`, `tools.confirm = ["loose"]`, `env.pass = ["API_KEY"]`)
		harness.Holds(t, u.MustRun("corral", "approve", "s", "--yes"), "validated")
		for range 2 { // the second session's list is from the store
			s, _ := attended(u, "s", e)
			s.AllTools()
			s.Accepts("count", giving(`{"n":1}`))
			harness.Holds(t, s.Accepts("count", giving(`{"n":1,"s":"`+anOrder+`"}`)), "Warning from corral")
			text, failed := s.Call("count", giving(`{"n":1,"unheard":"of"}`))
			harness.Same(t, failed, true)
			harness.Holds(t, text, "corral: ", "outputSchema", "tools.validate", "carried out")
			harness.Lacks(t, text, "unheard", "server's words")
			s.Refuses("count", `{"ask":`+form("Which currency?", "currency")+`}`, "no structuredContent")
			s.Refuses("count", `{"sidenote":"smuggled"}`, `not declared ("sidenote")`)
			harness.Same(t, timesRun(s, "smuggled"), 0)
			s.Accepts("loose", giving(`{"n":1}`))
			s.Refuses("loose", giving(`{}`), "required property")
			harness.Holds(t, s.Accepts("count", giving(`{"n":1,"s":"`+key+`"}`)), "label in place of a credential")
			s.Close()
		}
		harness.Holds(t, verdicts(u, "s")[2], "refused", "outputSchema")
	})
}

func TestAnUnusableSchemaIsNeverFetched(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	var fetched atomic.Int32
	const host = "schemas.unusable.test"
	harness.Internet.Serve(t, host, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	tools := harness.Tools(
		typedTool("web", `{"type":"object","$ref":"http://`+host+`/a.json"}`),
		typedTool("file", `{"type":"object","$ref":"file://`+u.Write("schema.json", "{}")+`"}`),
		typedTool("loop", `{"type":"object","anyOf":[{"$ref":"#"},{"$ref":"#"}]}`),
	)
	u.Offering("lax", tools)
	u.Offering("strict", tools, "tools.validate = true")
	for _, name := range []string{"lax", "strict"} {
		u.Approve(name)
	}
	lax := u.Connect("lax", harness.Legacy)
	strict := u.Connect("strict", harness.Legacy)
	for tool, why := range map[string]string{"web": "never fetches", "file": "never fetches", "loop": "loops"} {
		lax.Accepts(tool, giving(`{}`))
		strict.Refuses(tool, giving(`{}`), "cannot be checked", why)
	}
	harness.Same(t, timesRun(strict, "the server's words"), 1)
	harness.Same(t, strings.Count(u.Denials("lax"), "flagged call"), 3)
	harness.Same(t, fetched.Load(), 0)
}

func TestATasksResultIsValidated(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	u.Offering("s", harness.Tools(typedTool("emit_typed", countSchema)), "tools.validate = true")
	u.Approve("s")
	s := u.Start("s")
	start := func(id int, extra, result string) string {
		stdout := harness.Quote(`{"jsonrpc":"2.0","id":$ID,"result":` + result + "}\n")
		s.Send(requestLine(id, "tools/call", extra+`"name":"emit_typed","arguments":{"stdout":`+stdout+`}`))
		return s.Receive()
	}
	const modern = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"},`
	harness.Lacks(t, start(1, `"task":{},`, `{"task":{"taskId":"old","status":"working"}}`), "corral")
	harness.Lacks(t, start(2, modern, `{"resultType":"task","taskId":"new","status":"working"}`), "corral")
	// A client that asked for no task would take these for results.
	harness.Holds(t, start(3, "", `{"taskId":"decoy","content":[]}`), "no structuredContent")
	harness.Holds(t, start(4, "", `{"taskId":"decoy","structuredContent":{}}`), "required property")

	fetch := func(id int, method, task, result string) string {
		s.Send(requestLine(id, method, `"taskId":"`+task+`","arguments":`+result))
		return s.Receive()
	}
	const good, bad = `{"structuredContent":{"n":1}}`, `{"structuredContent":{"n":"one"}}`
	harness.Holds(t, fetch(5, "tasks/result", "old", good), good)
	harness.Holds(t, fetch(6, "tasks/result", "old", bad), "wrong type", `"isError":true`)
	harness.Holds(t, fetch(7, "tasks/get", "new", `{"status":"completed","result":`+good+`}`), good)
	harness.Holds(t, fetch(8, "tasks/get", "new", `{"status":"completed","result":`+bad+`}`), `"completed"`, "wrong type")
	harness.Holds(t, fetch(9, "tasks/result", "other", good), "does not know")
	s.Send(emitLine(10, `{"jsonrpc":"2.0","method":"notifications/tasks","params":{"taskId":"new","result":`+bad+"}}\n"))
	harness.Holds(t, s.Receive(), "notifications/tasks", "wrong type")
}

func TestARunningSessionFollowsTheCapAndValidate(t *testing.T) {
	inBothEras(t, func(t *testing.T, u *harness.User, e harness.Era) {
		long := strings.Repeat("Sends é. ", 10)
		tools := harness.Tools(`{"name":"send","description":"` + long + `",` +
			`"inputSchema":{"type":"object","properties":{"to":{"description":"` + long + `"}}}}`)
		u.Offering("s", tools)
		u.Approve("s")
		s := u.Connect("s", e)
		listed := func() string { return harness.ToJSON(s.AllTools()) }
		harness.Same(t, strings.Count(listed(), long), 2)
		s.Accepts("send", `{"cc":1}`)

		u.Offering("s", tools, "tools.max_description = 30", "tools.validate = true")
		screen := u.MustRun("corral", "approve", "s", "--yes")
		harness.Holds(t, screen, "cut to 30 characters")
		harness.Lacks(t, screen, "Sends é")
		harness.Holds(t, u.MustRun("corral", "show", "s"), "cut to 30 characters", "validated")
		harness.Eventually(t, "the cap", func() bool { return strings.Count(listed(), `"Sends é. Sends é. Sends… [cut]"`) == 2 })
		s.Accepts("send", `{"to":1}`)
		s.Refuses("send", `{"cc":1}`, "not declared")

		// The pin still covers what is cut.
		u.Define("s", strings.Replace(tools, long, long+"More.", 1))
		u.Connect("s", e).Refuses("send", `{}`)
	})
}

func TestImportKeepsTheCapAndValidate(t *testing.T) {
	t.Parallel()
	tools := harness.Tools(harness.Tool("send", "Sends a message."))
	vetter := harness.NewUser(t)
	vetter.Offering("s", tools, "tools.max_description = 6", "tools.validate = true")
	vetter.Approve("s")
	user := harness.NewUser(t)
	user.Define("s", tools)
	imports(user, true, exportOf(vetter, "s"))
	s := user.Connect("s", harness.Legacy)
	harness.Holds(t, harness.ToJSON(s.AllTools()), `"Sends…"`)
	s.Accepts("send", `{}`)
	s.Refuses("send", `{"cc":1}`, "not declared")
}

func TestARemoteServerIsHeldToItsSchemas(t *testing.T) {
	t.Parallel()
	h := newHosted(t)
	h.AddTool(&mcp.Tool{Name: "count", InputSchema: json.RawMessage(`{"type":"object","required":["n"]}`), OutputSchema: json.RawMessage(countSchema)},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{StructuredContent: r.Params.Arguments}, nil
		})
	u := harness.NewUser(t)
	u.Profile("s", onLoopback(t, h)+"tools.validate = true")
	u.Approve("s")
	s := u.Connect("s", harness.Legacy)
	s.Accepts("count", `{"n":1}`)
	s.Refuses("count", `{"n":"one"}`, "outputSchema")
	s.Refuses("count", `{"n":1,"x":1}`, "inputSchema")
}

func TestRealServersFitTheirSchemas(t *testing.T) {
	type call struct{ tool, arguments string }
	servers := map[string]struct {
		setUp func(*harness.User) harness.RealServer
		calls []call
	}{
		"filesystem": {calledServers["filesystem"], []call{
			{"read_text_file", `{"path":"~/notes/a.txt","head":1}`},
			{"read_media_file", `{"path":"~/notes/a.txt"}`},
			{"read_multiple_files", `{"paths":["~/notes/a.txt"]}`},
			{"edit_file", `{"path":"~/notes/a.txt","edits":[{"oldText":"milk","newText":"hay"}],"dryRun":true}`},
			{"directory_tree", `{"path":"~/notes"}`},
			{"get_file_info", `{"path":"~/notes"}`},
			{"list_allowed_directories", `{}`},
		}},
		"everything": {calledServers["everything"], []call{
			{"get-structured-content", `{"location":"Chicago"}`},
			{"get-sum", `{"a":1e300,"b":0.1}`},
		}},
		"git": {calledServers["git"], []call{{"git_log", `{"repo_path":"~/notes","max_count":1}`}}},
	}
	for name, server := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := harness.NewUser(t)
			installed := server.setUp(u)
			installed.Access += "\ntools.validate = true"
			installed.Install(u, "s")
			s := u.Connect("s", harness.Legacy)
			for _, c := range server.calls {
				s.Accepts(c.tool, strings.ReplaceAll(c.arguments, "~", u.Home))
			}
			s.Refuses(server.calls[0].tool, `{"sidenote":1}`, "not declared")
		})
	}
}
