package guard

import (
	"time"

	"corral/launcher/audit"
	"corral/launcher/credential"
	"corral/launcher/jsonrpc"
)

// The most that the log keeps of one value, and of all together.
const (
	argumentValue, argumentTotal = 256, 4 << 10
	resultValue, resultTotal     = 64 << 10, 256 << 10
)

// record logs a call that has ended: with a response, or with nil if it was cancelled.
func (g *Guard) record(r *request, response *jsonrpc.Message) {
	if !isCall(r.asked) || r.suspended && response != nil {
		return // the last round of a call speaks for all
	}
	e := audit.Event{Event: audit.Call, Action: r.asked.Method, Target: subject(r.asked), Verdict: "allowed", Duration: float64(time.Since(r.began).Microseconds()) / 1000}
	switch {
	case response == nil:
		e.Verdict = "cancelled"
	case r.refusal != "":
		e.Verdict, e.Reason = "refused", r.refusal
	case r.flagged:
		e.Verdict = "flagged"
	case r.round.confirmed:
		e.Verdict = "confirmed"
	}
	masker := g.witness.Masker()
	arguments := summary{masker: masker, maxValue: argumentValue, room: argumentTotal, types: credential.Types(r.asked.Body.Text("name"))}
	e.Arguments = arguments.of(r.asked.Body.Get("arguments"))
	if response != nil {
		e.Size = len(response.Bytes())
		e.Error = failed(response)
	}
	if response != nil && g.Profile.Log.Results {
		e.Result = summary{masker: masker, maxValue: resultValue, room: resultTotal}.of(response.Body.JSON())
	}
	g.Log.Add(e)
}
