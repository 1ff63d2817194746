package ask

import (
	"fmt"
	"strings"

	"corral/launcher/credential"
	"corral/launcher/flow"
	"corral/launcher/mcp"
	"corral/launcher/pins"
	"corral/launcher/term"
)

// How many characters are shown of a passage or of a call's arguments.
const (
	inLine   = 48
	inNotice = 80
	inFields = 240
)

// A Flow is a call that holds another server's text.
type Flow struct {
	flow.Flow
	Call, Arguments string
}

// holds says what of the other server's the call holds.
func (f Flow) holds(most int) string {
	switch {
	case f.Passage == "":
		return fmt.Sprintf("over %d MiB, too much to check", flow.MaxArguments>>20)
	case f.Credential:
		return fmt.Sprintf("the credential %q", term.Distrust(f.passage(most)))
	}
	return term.Distrust(f.passage(most)).String()
}

func (f Flow) passage(most int) string {
	return clip(strings.Join(strings.Fields(f.Passage), " "), most)
}

// arguments gives the start of each, so that a long one does not push an address out of sight.
func (f Flow) arguments() string {
	fields := pins.Fields(f.Arguments)
	each := max(inFields/max(len(fields), 1), inLine)
	var shown []string
	for _, field := range fields {
		shown = append(shown, clip(field.Path+"="+field.Text, each))
	}
	return clip(strings.Join(shown, ", "), 2*inFields)
}

func clip(text string, most int) string {
	if start := fmt.Sprintf("%.*s", most, text); len(start) < len(text) {
		return start + "…"
	}
	return text
}

// WhyConfirm is the Why of a Call that waits because of flows.
func WhyConfirm(flows []flow.Flow) string {
	var reasons []string
	for _, found := range flows {
		reasons = append(reasons, fmt.Sprintf("it would pass on text from the server %q: %s", found.From, Flow{Flow: found}.holds(inFields)))
	}
	return strings.Join(reasons, ", and ")
}

func (q Question) flowLine() string {
	return fmt.Sprintf("[corral] Let text from %q go to %q?", q.Allowance.Value, q.Server)
}

// flowScope is the last line of the question.
const flowScope = "It could then leave this machine. A yes covers later calls too."

// flowForm also has the call in its fields, since that says where the text would go.
func (q Question) flowForm() mcp.Elicitation {
	var boxes []mcp.Checkbox
	if q.Flow.Passage != "" {
		boxes = appendShown(boxes, "passage", q.Flow.passage(inFields))
	}
	boxes = appendShown(boxes, "tool", clip(q.Flow.Call, inLine))
	boxes = appendShown(boxes, "with", q.Flow.arguments())
	return choiceForm(q.flowLine()+"\nA call holds "+q.Flow.holds(inLine)+".\n"+flowScope, boxes)
}

// flowNotice shows no credential: a desktop keeps its notifications, and may show them while it is locked.
func (q Question) flowNotice() (notice Notice, fits bool) {
	holds := "A call holds " + q.Flow.holds(inNotice) + "."
	if q.Flow.Credential || credential.Find(q.Flow.Passage) != "" {
		holds = "A call holds a credential."
	}
	return Notice{
		Summary: fmt.Sprintf("corral: the server %q is about to get private text", q.Server),
		Body:    strings.Join([]string{q.flowLine(), holds, flowScope, meanings}, "\n"),
		Buttons: options(),
	}, fitsDesktop(q.flowLine(), holds)
}
