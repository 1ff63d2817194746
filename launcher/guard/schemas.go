package guard

import (
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/profiles"
)

// schemas holds a call and its result to the schemas of the definition that let the call through.
type schemas struct {
	tools     *profiles.Tools
	approvals *approvals
	requests  inFlight
	log       logbook
}

func newSchemas(tools *profiles.Tools, approvals *approvals, requests inFlight, log logbook) *schemas {
	return &schemas{tools: tools, approvals: approvals, requests: requests, log: log}
}

func (s *schemas) checkCall(m *jsonrpc.Message) verdict {
	arguments := mcp.Arguments(m)
	if !isToolCall(m) || !s.tools.Validate || arguments.Kind() != '[' {
		return pass()
	}
	return s.log.refuseCall(m, "the call was not made: its arguments are not an object")
}

func (s *schemas) checkResult(m *jsonrpc.Message) verdict {
	r := s.requests.of(m)
	if r == nil || mcp.Answered(m) != mcp.CallTool || mcp.Failed(m) || mcp.IsUnfinished(m) || mcp.IsTask(m) {
		return pass()
	}
	tool, _ := jsonrpc.ParseData([]byte(r.tool.Text))
	if tool.Get("outputSchema") != nil && !mcp.IsStructured(m) {
		r.misfits = append(r.misfits, "its result has no structuredContent")
	}
	return pass()
}
