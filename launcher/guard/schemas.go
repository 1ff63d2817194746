package guard

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/pins"
	"corral/launcher/schema"
	"corral/profiles"
)

const (
	maxSchemas = 256 // tools whose schemas are kept compiled
	maxTaskKey = 4 << 10
	maxPlace   = 120 // characters of a place that are repeated
	// longResult is the size of structured content from which the client does not wait for a check that can only flag.
	longResult = 64 << 10

	validateAdvice = "The user's profile for this server has tools.validate = true. " +
		"Tell the user: the server must be mended, or that line taken out. `corral logs` has more."
)

// schemas holds a call and its result to the schemas of the definition that let the call through.
// What departs from them is flagged, or under tools.validate refused.
type schemas struct {
	tools     *profiles.Tools
	approvals *approvals
	requests  inFlight
	log       logbook

	compiled map[string]*schema.Tool    // by the definition's hash
	tasks    map[string]pins.Definition // the tool that began each task
	begun    []string                   // their keys, oldest first
	checking sync.WaitGroup             // of a long result
}

func newSchemas(tools *profiles.Tools, approvals *approvals, requests inFlight, log logbook) *schemas {
	return &schemas{
		tools: tools, approvals: approvals, requests: requests, log: log,
		compiled: map[string]*schema.Tool{}, tasks: map[string]pins.Definition{},
	}
}

func (s *schemas) of(tool pins.Definition) *schema.Tool {
	if known := s.compiled[tool.Hash]; known != nil {
		return known
	}
	if len(s.compiled) >= maxSchemas {
		clear(s.compiled)
	}
	s.compiled[tool.Hash] = schema.NewTool(mcp.Schemas(jsontext.Value(tool.Text)))
	return s.compiled[tool.Hash]
}

func (s *schemas) checkCall(m *jsonrpc.Message) verdict {
	r := s.requests.ofCall(m)
	if r == nil || !isToolCall(m) {
		return pass()
	}
	tool := s.of(r.tool)
	if misfit := tool.CheckArguments(mcp.Arguments(m)); misfit != nil {
		if s.tools.Validate {
			return s.refuseArguments(m, misfit)
		}
		s.flag(r, r.tool, aboutArguments(misfit)+placeOf(misfit))
	}
	if !s.tools.Validate {
		return pass()
	}
	// Better now than when the server has acted.
	if misfit := tool.Unusable(); misfit != nil {
		return s.log.refuseCall(m, "the call was not made: "+aboutResult(misfit)+". "+validateAdvice)
	}
	return pass()
}

func (s *schemas) refuseArguments(call *jsonrpc.Message, misfit *schema.Misfit) verdict {
	why := aboutArguments(misfit)
	s.log.deny(audit.Call, call.Method, mcp.Subject(call), why+placeOf(misfit))
	if misfit.Unchecked {
		return refuse("the call was not made: " + why + ". " + validateAdvice)
	}
	// The name is the model's own, but a sentence in its place would come back as corral's.
	if isPlainName(misfit.Place) {
		why += placeOf(misfit)
	}
	return refuse("the call was not made: " + why + ". The user's profile for this server has tools.validate = true. " +
		"Repeat the call with only the arguments that the schema declares.")
}

func isPlainName(name string) bool {
	const long = 64
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	}
	return len(name) <= long && !strings.ContainsFunc(name, isOdd)
}

func (s *schemas) checkResult(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Server || m.Own {
		return pass()
	}
	r := s.requests.of(m)
	tool, misfit := s.judge(m, r)
	if misfit == nil {
		return pass()
	}
	why := aboutResult(misfit)
	if !s.tools.Validate {
		s.flag(r, tool, why+placeOf(misfit))
		return pass()
	}
	s.log.deny(audit.Call, mcp.CallTool, tool.Name, why+placeOf(misfit))
	refusal := "corral: " + why + ". " + validateAdvice
	if r != nil {
		r.refusal = refusal
	}
	return replace(mcp.WithFailedResult(m, refusal+"\n\n"+didRun))
}

// judge checks the result that a message holds, if any, and returns whose it is.
func (s *schemas) judge(m *jsonrpc.Message, r *request) (pins.Definition, *schema.Misfit) {
	if r != nil && mcp.Answered(m) == mcp.CallTool {
		s.noteTask(mcp.StartedTask(m), r.tool)
		if result, has := mcp.ResultOfCall(m); has && !result.IsError() {
			return r.tool, s.misfitOf(r.tool, result)
		}
		return r.tool, nil
	}
	result, task, has := mcp.ResultOfTask(m)
	tool, known := s.tasks[jsonrpc.Key(task)]
	switch {
	case !has || result.IsError():
		return tool, nil
	case known:
		return tool, s.misfitOf(tool, result)
	case slices.ContainsFunc(s.approvals.pinned().List(), hasOutputSchema):
		return tool, &schema.Misfit{Problem: "it is of a task that this session does not know", Unchecked: true}
	}
	return tool, nil
}

// misfitOf returns nil for a result that fits, and for a long one that is checked while it goes to the client.
func (s *schemas) misfitOf(tool pins.Definition, result mcp.ToolResult) *schema.Misfit {
	compiled := s.of(tool)
	structured := result.Structured()
	if s.tools.Validate || len(structured) < longResult {
		return compiled.CheckResult(structured)
	}
	s.checking.Wait() // one at a time, so that a server cannot pile them up
	s.checking.Go(func() {
		if misfit := compiled.CheckResult(structured); misfit != nil {
			s.flag(nil, tool, aboutResult(misfit)+placeOf(misfit))
		}
	})
	return nil
}

func hasOutputSchema(d pins.Definition) bool {
	_, output := mcp.Schemas(jsontext.Value(d.Text))
	return output != nil
}

func (s *schemas) noteTask(key string, tool pins.Definition) {
	if key == "" || len(key) > maxTaskKey {
		return
	}
	if _, known := s.tasks[key]; !known {
		s.begun = append(s.begun, key)
	}
	s.tasks[key] = tool
	if len(s.begun) > maxTasks {
		delete(s.tasks, s.begun[0])
		s.begun = s.begun[1:]
	}
}

// flag takes the request that is still to be logged, or nil.
func (s *schemas) flag(r *request, tool pins.Definition, why string) {
	s.log.Add(audit.Event{Event: audit.Flagged, Kind: audit.Call, Action: mcp.CallTool, Target: tool.Name, Reason: why})
	if r != nil {
		r.misfits = append(r.misfits, why)
	}
}

func aboutArguments(misfit *schema.Misfit) string {
	if misfit.Unchecked {
		return "its arguments cannot be checked against the tool's inputSchema, since " + misfit.Problem
	}
	return "it departs from the tool's inputSchema: " + misfit.Problem
}

func aboutResult(misfit *schema.Misfit) string {
	if misfit.Unchecked {
		return "its result cannot be checked against the tool's outputSchema, since " + misfit.Problem
	}
	return "its result breaks the tool's outputSchema: " + misfit.Problem
}

func placeOf(misfit *schema.Misfit) string {
	if misfit.Place == "" {
		return ""
	}
	return fmt.Sprintf(" (%.*q)", maxPlace, misfit.Place)
}
