package guard

import (
	"crypto/sha256"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"corral/launcher/jsonrpc"
	"corral/launcher/mcp"
)

const (
	maxTasks   = 1000
	maxUpdates = 16
)

type digest = [sha256.Size]byte

// tasks screens what a task asks, and inputs in any other place where rounds has not looked.
type tasks struct {
	prompts *prompts
	session *session
	relay   relayFunc

	shown   map[string][]digest // the prompts of each task
	updates int                 // of corral's own, unanswered
}

func newTasks(prompts *prompts, session *session, relay relayFunc) *tasks {
	return &tasks{prompts: prompts, session: session, relay: relay, shown: map[string][]digest{}}
}

func (t *tasks) check(m *jsonrpc.Message) verdict {
	if m.From != jsonrpc.Server || m.Own {
		return pass()
	}
	if mcp.HasUnsoundTaskOutcome(m) {
		if !mcp.AnswersCall(m) || mcp.IsTask(m) {
			return refuse("a task's outcome is malformed, or asks for input")
		}
		// In a call's own result these members mean nothing, and the rest can stand.
		m = mcp.WithoutTaskOutcome(m)
	}
	if !mcp.HasInputs(m) || isCallResult(m) {
		return replace(m)
	}
	task := mcp.TaskID(m)
	if len(task) > mcp.MaxName {
		return refuse("a task's id is too long")
	}
	kept, declined, why := t.prompts.screenInputs(m, func(input mcp.Input) bool { return t.afford(jsonrpc.Key(task), input) })
	if why != "" {
		return refuse(why)
	}
	if task != nil && len(declined) > 0 {
		t.update(task, declined)
	}
	return replace(mcp.WithInputs(m, kept))
}

// update gives a task corral's answers. One that is left out is made at the next poll.
func (t *tasks) update(task jsontext.Value, answers mcp.Answers) {
	if t.updates >= maxUpdates {
		return
	}
	t.updates++
	params := mcp.TaskUpdate(t.session.OwnParams(), task, answers)
	t.relay().Ask(jsonrpc.Server, mcp.UpdateTask, params, func(*jsonrpc.Message) { t.updates-- })
}

// afford counts each prompt of a task once, however often the client polls.
func (t *tasks) afford(task string, input mcp.Input) bool {
	if len(t.shown) >= maxTasks && t.shown[task] == nil {
		clear(t.shown)
	}
	prompt := sha256.Sum256(input.JSON())
	if slices.Contains(t.shown[task], prompt) {
		return true
	}
	if len(t.shown[task]) >= maxPrompts {
		return false
	}
	t.shown[task] = append(t.shown[task], prompt)
	return true
}
