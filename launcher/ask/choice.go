package ask

import (
	"fmt"
	"slices"

	"corral/launcher/audit"
	"corral/launcher/mcp"
	"corral/launcher/term"
)

// A Choice is the user's answer to a Question.
type Choice string

// The choices. Once and No hold until the session ends, and the profile keeps the other two.
const (
	NoChoice Choice = "" // nobody answered, so the question still stands
	Always   Choice = "always"
	Once     Choice = "once"
	No       Choice = "no"
	Never    Choice = "never"
)

// Grants reports whether the choice is a yes.
func (c Choice) Grants() bool { return c == Always || c == Once }

const (
	answerField = "answer"
	lineWidth   = 74 // what a client on a terminal of 80 columns draws of one line
	meanings    = "once, no: this session. always, never: saved."
)

func options() []string { return []string{string(Always), string(Once), string(No), string(Never)} }

// deed says what the server would be let do, in words that the name follows. It is "" for what only `corral allow` offers.
func (q Question) deed() string {
	switch q.Allowance.Key {
	case audit.AllowHost:
		return "connect to"
	case audit.AllowPrivate:
		return "connect to the private host"
	case audit.AllowRead:
		return "read"
	case audit.AllowWrite:
		return "read and change"
	case audit.AllowWorkspace:
		return "read the project"
	case audit.AllowWorkspaceWrite:
		return "read and change the project"
	}
	return ""
}

// Fits reports whether the question can be put while the server runs: one line tells all that a yes would give.
func (q Question) Fits() bool {
	const longestName = 400
	if q.Allowance.IsFlow() {
		return true
	}
	return q.deed() != "" && len(q.Allowance.Value) <= longestName
}

// line is the whole question. The server chose the name, so that is quoted and comes after all of corral's words.
func (q Question) line() string {
	return fmt.Sprintf("[corral] Let %q %s %q?", q.Server, q.deed(), term.Distrust(q.Allowance.Value))
}

// origin is the second line of a question.
const origin = "The server tried that just now. It chose the name in quotes."

// Form returns the question for a client to show. If a client may cut its line short,
// and with that the end of a host's name, the name also stands in fields that need no answer.
func (q Question) Form() mcp.Elicitation {
	if q.Allowance.IsFlow() {
		return q.flowForm()
	}
	var boxes []mcp.Checkbox
	if len(term.Wrap(q.line(), lineWidth)) > 1 {
		boxes = appendShown(boxes, "name", q.Allowance.Value)
	}
	return choiceForm(q.line()+"\n"+origin, boxes)
}

func choiceForm(message string, boxes []mcp.Checkbox) mcp.Elicitation {
	choice := mcp.Choice{Name: answerField, Title: "Answer", Description: meanings, Options: options()}
	return mcp.NewForm(message, boxes).WithChoice(choice)
}

// appendShown adds fields that need no answer, and that together show a text whole.
func appendShown(boxes []mcp.Checkbox, title, text string) []mcp.Checkbox {
	return appendPieces(boxes, title, term.Wrap(term.Distrust(text).String(), fieldWidth))
}

// Notice returns the question for the desktop, and false if a desktop might cut off the end of the name.
func (q Question) Notice() (notice Notice, fits bool) {
	if q.Allowance.IsFlow() {
		return q.flowNotice()
	}
	summary := fmt.Sprintf("corral: the server %q needs more access", q.Server)
	return Notice{Summary: summary, Body: q.line() + "\n" + origin + "\n" + meanings, Buttons: options()}, fitsDesktop(q.line())
}

// Choose reads the answer to a Question's Form. Whatever is sent in, and is not one of the four words, is No.
func Choose(answer mcp.Answer) Choice {
	word := answer.Chosen(answerField)
	switch {
	case answer.Accepted() && slices.Contains(options(), word):
		return Choice(word)
	case answer.Accepted(), answer.Declined():
		return No
	}
	return NoChoice
}
