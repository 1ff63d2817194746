package mcp

import "corral/launcher/jsonrpc"

// A Part is what one member of a server's message is for.
type Part int

// The parts.
const (
	OtherPart      Part = iota // such as a status, or the descriptions of resources
	OutcomePart                // what a call gave, or an error
	DefinitionPart             // tools, prompts or instructions, where a client takes them from
	CursorPart
)

// PartOf says what a member of a message's body is for.
func PartOf(m *jsonrpc.Message, member string) Part {
	if HasOutcome(m) || m.Failed {
		switch member {
		case "_meta", "task", "tasks", "statusMessage", "inputRequests":
			return OtherPart
		}
		return OutcomePart
	}
	switch member {
	case string(Tools), string(Prompts):
		if Answered(m) == List(member).Method() {
			return DefinitionPart
		}
	case "instructions":
		if AnswersHello(m) {
			return DefinitionPart
		}
	case "nextCursor":
		return CursorPart
	}
	return OtherPart
}

// IsAddress reports whether a member holds what a client sends back to read a resource.
func IsAddress(member string) bool { return member == "uri" || member == "uriTemplate" }

// PrefixDescription puts words in front of an entry's description, which it need not have had.
func PrefixDescription(entry jsonrpc.Object, words string) jsonrpc.Object {
	return entry.With("description", jsonrpc.Quote(words+entry.Text("description")))
}
