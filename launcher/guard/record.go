package guard

import (
	"strings"
	"time"

	"corral/launcher/audit"
	"corral/launcher/credential"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/profiles"
)

// The most that the log keeps of one value, and of all together.
const (
	argumentValue = 256
	argumentTotal = 4 << 10
	resultValue   = 64 << 10
	resultTotal   = 256 << 10
)

// A recorder logs each call when it has ended.
type recorder struct {
	settings *profiles.Log
	run      *running
	log      logbook
}

// record takes a request with its response, or with nil if it was cancelled.
func (c recorder) record(r *request, response *jsonrpc.Message) {
	goesOn := r.suspended && response != nil // the last round of a call speaks for all
	if !mcp.IsCall(r.asked) || goesOn {
		return
	}
	masker := c.run.Masker()
	arguments := summary{masker: masker, maxValue: argumentValue, room: argumentTotal, types: credential.Types(mcp.Name(r.asked))}
	e := audit.Event{
		Event:     audit.Call,
		Action:    r.asked.Method,
		Target:    mcp.Subject(r.asked),
		Duration:  float64(time.Since(r.began).Microseconds()) / 1000,
		Arguments: arguments.of(mcp.Arguments(r.asked)),
	}
	if r.secret { // it may be encoded, so the masks could miss it
		e.Arguments = jsonrpc.Quote(credential.Masked)
	}
	e.Verdict, e.Reason = fate(r, response)
	if response != nil {
		e.Size = len(response.Bytes())
		e.Error = mcp.Failed(response)
	}
	if response != nil && c.settings.Results {
		e.Result = summary{masker: masker, maxValue: resultValue, room: resultTotal}.of(response.Body.JSON())
	}
	c.log.Add(e)
}

func fate(r *request, response *jsonrpc.Message) (word, reason string) {
	switch {
	case response == nil:
		return "cancelled", ""
	case r.refusal != "":
		return "refused", r.refusal
	case r.flagged || len(r.misfits) > 0:
		return "flagged", strings.Join(r.misfits, "; ")
	case r.round.confirmed:
		return "confirmed", ""
	}
	return "allowed", ""
}
