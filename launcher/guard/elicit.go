package guard

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/scan"
	"corral/launcher/term"
)

const (
	elicit = "elicitation/create"
	sample = "sampling/createMessage"

	maxPrompts    = 5 // for each call
	maxPromptSize = 256 << 10
	maxTasks      = 1000
	maxUpdates    = 16
	maxName       = 256 // of a task or an input
)

var decline = jsonrpc.Object{{Name: "action", Value: jsontext.Value(`"decline"`)}}

func spend(prompts *int) bool {
	*prompts++
	return *prompts <= maxPrompts
}

// screenPrompt returns a prompt's params as the user should get them, or nil if it is declined.
func (g *Guard) screenPrompt(raw jsontext.Value, afford func() bool) jsonrpc.Object {
	params := object(raw)
	heading, mode, why := fmt.Sprintf("[the server %q asks]", g.Server), "form", ""
	if value := params.Get("mode"); value != nil {
		mode = jsonrpc.Unquote(value)
	}
	switch {
	case g.Profile.Client.NoElicitation:
		why = "client.elicitation is false"
	case params == nil || len(raw) > maxPromptSize:
		why = "it is malformed or too large"
	case mode != "form" && mode != "url", mode == "form" && params.Get("url") != nil, mode == "url" && params.Get("requestedSchema") != nil:
		mode, why = "unknown", "its mode is unknown or unclear"
	case mode == "form":
		if seeks := scan.Form(params.With("_meta", nil).JSON()); seeks != "" {
			why = "the form seeks " + seeks
		}
	default:
		host, warning, err := scan.Link(params.Text("url"))
		if err != nil {
			why = err.Error()
		} else if heading += " The link goes to " + host + "."; warning != "" {
			heading += " WARNING: " + warning
		}
	}
	if why == "" {
		if flagged := scan.Result(raw); flagged != "" {
			why = "it holds " + flagged
		}
	}
	if why == "" && !afford() {
		why = fmt.Sprintf("a call may prompt at most %d times", maxPrompts)
	}
	if why != "" {
		g.Log.Add(audit.Event{Event: audit.Denied, Kind: audit.Elicitation, Action: mode, Target: params.Text("message"), Reason: why, Tool: g.witness.Tool()})
		g.tell("corral did not show the user a question of this server's, and said no in their name, because " + why + ". Tell the user.")
		return nil
	}
	return params.With("message", jsonrpc.Quote(heading+"\n"+term.Lines(params.Text("message"))))
}

// screenInputs sorts inputRequests into those for the client and our answers to
// the rest. Why is set if one can be neither passed nor declined.
func (g *Guard) screenInputs(inputs jsontext.Value, afford func(jsonrpc.Member) bool) (kept, declined jsonrpc.Object, why string) {
	const maxInputs = 64
	members, err := jsonrpc.ParseData(inputs)
	if inputs != nil && inputs.Kind() != 'n' && err != nil || len(members) > maxInputs ||
		slices.ContainsFunc(members, func(m jsonrpc.Member) bool { return len(m.Name) > maxName }) {
		return nil, nil, "the server's request for input is malformed"
	}
	for _, input := range members {
		request := object(input.Value)
		switch method := request.Text("method"); {
		case method == elicit:
			if params := g.screenPrompt(request.Get("params"), func() bool { return afford(input) }); params != nil {
				kept = append(kept, jsonrpc.Member{Name: input.Name, Value: request.With("params", params.JSON()).JSON()})
			} else {
				declined = append(declined, jsonrpc.Member{Name: input.Name, Value: decline.JSON()})
			}
		case method == "roots/list", method == sample && g.Profile.Client.Sampling:
			kept = append(kept, input)
		case method == sample:
			return nil, nil, g.noSampling()
		default:
			g.deny(audit.Elicitation, "unknown", method, "corral does not know this kind of request")
			return nil, nil, "the server asked the client for something that corral does not know"
		}
	}
	return kept, declined, ""
}

// screenRequest is the legacy route: the server asks by a request of its own.
func (g *Guard) screenRequest(m *jsonrpc.Message) verdict {
	if m.From == jsonrpc.Client && m.IsRequest() && isCall(m) {
		g.idlePrompts = 0
	}
	if m.From != jsonrpc.Server || m.Method != elicit {
		return pass()
	}
	// It does not say for which call, so any that has a prompt left pays.
	afford := func() bool {
		calls := 0
		for _, r := range g.requests {
			if r.sent && isCall(r.asked) {
				if calls++; r.round.prompts < maxPrompts {
					return spend(&r.round.prompts)
				}
			}
		}
		return calls == 0 && spend(&g.idlePrompts)
	}
	switch params := g.screenPrompt(m.Body.JSON(), afford); {
	case m.ID == nil:
		return refuse("a prompt needs an id")
	case params == nil:
		return answer(m.Result(decline))
	default:
		return replace(m.WithBody(params))
	}
}

// screenOthers covers the remaining routes: the links of error -32042, whatever
// code they come with, and whatever a task asks.
func (g *Guard) screenOthers(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Server || m.Own {
		return pass()
	}
	body, changed := m.Body, false
	if m.Failed {
		body, changed = g.screenLinks(body)
	} else if inner, edited := g.screenLinks(object(body.Get("error"))); edited {
		body, changed = body.With("error", inner.JSON()), true
	}
	malformed := func(v jsontext.Value) bool { return v.Kind() == '{' && object(v) == nil }
	if result := body.Get("result"); malformed(result) || malformed(body.Get("error")) || object(result).Get("inputRequests") != nil {
		if m.Request == nil || !isCall(m.Request) || isTask(body) {
			return refuse("a task's outcome is malformed, or asks for input")
		}
		// In a call's own result these members mean nothing, and the rest can stand.
		body = body.With("result", nil).With("error", nil)
		changed = true
	}
	round := m.Request != nil && isCall(m.Request) && !isTask(body) && !m.Failed // which screenRound has seen
	if inputs := body.Get("inputRequests"); inputs != nil && !round {
		task := body.Get("taskId")
		if len(task) > maxName {
			return refuse("a task's id is too long")
		}
		kept, declined, why := g.screenInputs(inputs, func(input jsonrpc.Member) bool { return g.affordForTask(jsonrpc.Key(task), input) })
		if why != "" {
			return refuse(why)
		}
		if body, changed = body.With("inputRequests", kept.JSON()), true; task != nil && len(declined) > 0 {
			g.updateTask(task, declined)
		}
	}
	if !changed {
		return pass()
	}
	return replace(m.WithBody(body))
}

func isTask(result jsonrpc.Object) bool {
	return result.Get("taskId").Kind() == '"' && result.Text("resultType") != "input_required"
}

// updateTask gives a task our answers. One that is left out is made at the next poll.
func (g *Guard) updateTask(task jsontext.Value, answers jsonrpc.Object) {
	if g.updates < maxUpdates {
		g.updates++
		update := g.session.params.With("taskId", task).With("inputResponses", answers.JSON())
		g.Relay.Ask(jsonrpc.Server, "tasks/update", update, func(*jsonrpc.Message) { g.updates-- })
	}
}

// affordForTask counts each prompt of a task once, however often the client polls.
func (g *Guard) affordForTask(task string, input jsonrpc.Member) bool {
	if len(g.tasks) >= maxTasks && g.tasks[task] == nil {
		clear(g.tasks)
	}
	if prompts, prompt := g.tasks[task], sha256.Sum256(jsonrpc.Object{input}.JSON()); !slices.Contains(prompts, prompt) {
		if len(prompts) == maxPrompts {
			return false
		}
		g.tasks[task] = append(prompts, prompt)
	}
	return true
}

func (g *Guard) screenLinks(failure jsonrpc.Object) (screened jsonrpc.Object, changed bool) {
	data := object(failure.Get("data"))
	code, _ := strconv.ParseFloat(strings.Trim(string(failure.Get("code")), `"`), 64) // as the loosest client reads it
	if data.Get("elicitations") == nil && (data != nil || int(code) != -32042) {
		return failure, false
	}
	links, _ := jsonrpc.Elements(data.Get("elicitations"), 64) // more, or anything else, is all declined
	var kept []jsontext.Value
	prompts := 0
	for _, link := range links {
		if params := g.screenPrompt(link, func() bool { return spend(&prompts) }); params != nil {
			kept = append(kept, params.JSON())
		}
	}
	if len(kept) == 0 {
		return jsonrpc.Object{
			{Name: "code", Value: fmt.Append(nil, jsonrpc.CodeRefused)},
			{Name: "message", Value: jsonrpc.Quote("corral: the server wanted the user to open a link, and it was declined; see `corral logs " + g.Server + "`")},
		}, true
	}
	return failure.With("data", data.With("elicitations", jsonrpc.Array(kept)).JSON()), true
}
