package ask

import (
	"cmp"
	"fmt"
	"strings"

	"corral/launcher/mcp"
	"corral/launcher/pins"
	"corral/launcher/term"
)

// Claude Code draws three lines of a message, and of each field of the schema one short line.
const (
	fieldWidth = 46 // columns
	titleWidth = 24
	maxFields  = 300
)

// allowBox is the name of the one field that counts.
const allowBox = "allow"

// Form returns the question whether to make the call, and false if the call is too long for one.
// The arguments stand in the message, and again in fields that need no answer, which the user passes
// on the way to the one that allows the call. A server's forms get another first line, which it cannot take off.
func (c Call) Form() (form mcp.Elicitation, fits bool) {
	var message strings.Builder
	fmt.Fprintf(&message, "[corral] Let the server %q run %s?\nYou are asked because %s.\n", c.Server, term.Text(c.Name), c.Why)
	var boxes []mcp.Checkbox
	for _, argument := range pins.Fields(c.Arguments) {
		name := term.Text(cmp.Or(argument.Path, "arguments"))
		fmt.Fprintf(&message, "\n%s: %s", name, strings.ReplaceAll(term.Lines(argument.Text), "\n", "\n  | "))
		title, pieces := split(name, argument.Text)
		if len(boxes)+len(pieces) > maxFields {
			return mcp.Elicitation{}, false
		}
		boxes = appendPieces(boxes, title, pieces)
	}
	allow := mcp.Checkbox{Name: allowBox, Title: "Allow this call once", Description: "With the arguments above.", Required: true}
	return mcp.NewForm(message.String(), append(boxes, allow)), true
}

// appendPieces adds a field for each piece of a text.
func appendPieces(boxes []mcp.Checkbox, title string, pieces []string) []mcp.Checkbox {
	for i, piece := range pieces {
		// Some clients sort the fields by name.
		box := mcp.Checkbox{Name: fmt.Sprintf("a%03d", len(boxes)), Title: title, Description: piece}
		if len(pieces) > 1 {
			box.Title = fmt.Sprintf("%s (%d/%d)", title, i+1, len(pieces))
		}
		boxes = append(boxes, box)
	}
	return boxes
}

// split cuts an argument into pieces that fit a field each. A name that is too long for a title goes in with them.
func split(name, value string) (title string, pieces []string) {
	value = term.Text(strings.ReplaceAll(value, "\n", "↵"))
	if len(term.Wrap(name, titleWidth)) > 1 {
		return "argument", term.Wrap(name+": "+value, fieldWidth)
	}
	return name, term.Wrap(value, fieldWidth)
}

// A Decision is what came of a form.
type Decision int

// The decisions.
const (
	Refused Decision = iota
	Allowed
	Unanswered // nobody was there, so the question still stands
)

// Decide reads the answer to a Form.
func Decide(answer mcp.Answer) Decision {
	switch {
	case answer.Accepted() && answer.Checked(allowBox):
		return Allowed
	case answer.Accepted(), answer.Declined():
		return Refused
	}
	return Unanswered
}
