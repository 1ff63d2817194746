package guard

import (
	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

// A verdict is what a check makes of a message. Its zero value passes it on to the next.
type verdict struct {
	replacement *jsonrpc.Message
	response    *jsonrpc.Message // to a request, in the other side's place
	refusal     string
	// wait takes over the message, and calls resume with the verdict on it once there is one.
	wait func(resume func(verdict))
}

func pass() verdict { return verdict{} }

func replace(m *jsonrpc.Message) verdict { return verdict{replacement: m} }

// refuse answers a request with the reason, puts the reason in a response's place, or drops a notification.
func refuse(reason string) verdict { return verdict{refusal: "corral: " + reason} }

func answer(response *jsonrpc.Message) verdict { return verdict{response: response} }

func later(wait func(resume func(verdict))) verdict { return verdict{wait: wait} }

// A logbook is the audit log as the checks write it.
type logbook struct{ *audit.Log }

func (l logbook) deny(kind, action, target, reason string) {
	l.Add(audit.Event{Event: audit.Denied, Kind: kind, Action: action, Target: target, Reason: reason})
}

// refuseCall logs why a call is refused, and tells the model.
func (l logbook) refuseCall(call *jsonrpc.Message, why string) verdict {
	l.deny(audit.Call, call.Method, mcp.Subject(call), why)
	return refuse(why)
}
