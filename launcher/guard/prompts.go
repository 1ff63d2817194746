package guard

import (
	"errors"
	"fmt"

	"corral/launcher/audit"
	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
	"corral/launcher/scan"
	"corral/launcher/term"
	"corral/profiles"
)

// A server can put a question to the user by four routes: a request of its own (directPrompts),
// a call's result (rounds), an error (links) and a task (tasks). All four lead through prompts.

const (
	maxPrompts    = 5 // for each call
	maxPromptSize = 256 << 10
)

// A budget counts the prompts of one call.
type budget int

func (b *budget) spend() bool {
	if *b >= maxPrompts {
		return false
	}
	*b++
	return true
}

// prompts decides which of a server's questions the user sees, and marks those as the server's.
type prompts struct {
	server string
	client *profiles.Client
	offers offers
	notes  *notes
	run    *running
	log    logbook
}

// screen returns a question as the user should get it, or false if it is declined.
// Only one that could be shown is paid for, with afford.
func (p *prompts) screen(question mcp.Elicitation, afford func() bool) (shown mcp.Elicitation, ok bool) {
	switch {
	case p.client.NoElicitation:
		return p.decline(question, question.Mode(), "client.elicitation is false")
	case question.Params() == nil || len(question.JSON()) > maxPromptSize:
		return p.decline(question, question.Mode(), "it is malformed or too large")
	case !question.HasClearMode():
		return p.decline(question, "unknown", "its mode is unknown or unclear")
	}
	caution, err := examine(question)
	if err != nil {
		return p.decline(question, question.Mode(), err.Error())
	}
	if flagged := scan.Result(question.JSON()); flagged != "" {
		return p.decline(question, question.Mode(), "it holds "+flagged)
	}
	if !afford() {
		return p.decline(question, question.Mode(), fmt.Sprintf("a call may prompt at most %d times", maxPrompts))
	}
	heading := fmt.Sprintf("[the server %q asks]%s", p.server, caution)
	return question.WithMessage(heading + "\n" + term.Lines(question.Message())), true
}

// examine refuses a form that seeks a secret and a link that is unsafe. It returns what the user should know of a link.
func examine(question mcp.Elicitation) (caution string, err error) {
	if question.Mode() == mcp.FormMode {
		if seeks := scan.Form(question.Shown()); seeks != "" {
			return "", errors.New("the form seeks " + seeks)
		}
		return "", nil
	}
	host, suspicion, err := scan.Link(question.URL())
	if err != nil {
		return "", err
	}
	caution = " The link goes to " + host + "."
	if suspicion != "" {
		caution += " WARNING: " + suspicion
	}
	return caution, nil
}

// decline tells the log and the model, and returns what screen then does.
func (p *prompts) decline(question mcp.Elicitation, mode, why string) (mcp.Elicitation, bool) {
	p.log.Add(audit.Event{
		Event: audit.Denied, Kind: audit.Elicitation, Action: mode, Target: question.Message(), Reason: why, Tool: p.run.Tool(),
	})
	p.notes.tell("corral did not show the user a question of this server's, and said no in their name, because " + why +
		". Tell the user.")
	return mcp.Elicitation{}, false
}

// screenInputs sorts a message's inputs into those for the client and corral's answers
// to the rest. Why is set if one can be neither passed nor declined.
func (p *prompts) screenInputs(m *jsonrpc.Message, afford func(mcp.Input) bool) (kept []mcp.Input, declined mcp.Answers, why string) {
	inputs, ok := mcp.Inputs(m)
	if !ok {
		return nil, nil, "the server's request for input is malformed"
	}
	for _, input := range inputs {
		switch method := input.Method(); method {
		case mcp.Elicit:
			if shown, ok := p.screen(input.Elicitation(), func() bool { return afford(input) }); ok {
				kept = append(kept, input.WithElicitation(shown))
			} else {
				declined = declined.With(input.Name, mcp.Decline())
			}
		case mcp.ListRoots:
			kept = append(kept, input)
		case mcp.Sample:
			if !p.client.Sampling {
				return nil, nil, p.offers.denySampling()
			}
			kept = append(kept, input)
		default:
			p.log.deny(audit.Elicitation, "unknown", method, "corral does not know this kind of request")
			return nil, nil, "the server asked the client for something that corral does not know"
		}
	}
	return kept, declined, ""
}
