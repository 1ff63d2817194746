package manual

import (
	"regexp"
	"strings"
	"testing"

	"corral/integration/harness"
)

// A step is a block of commands, and the blocks after it that say what is typed and shown.
type step struct {
	commands block
	dialogue []block
}

func TestTheTutorialRunsAsWritten(t *testing.T) {
	t.Parallel()
	u := harness.NewUser(t)
	useRegistry(u)
	var steps []step
	for _, b := range pages(t)[tutorialPage] {
		if b.Language == "sh" {
			steps = append(steps, step{commands: b})
			continue
		}
		last := &steps[len(steps)-1]
		last.dialogue = append(last.dialogue, b)
	}
	for _, s := range steps {
		t.Log(s.commands.text())
		s.follow(u)
	}
	for _, made := range []string{"corral-tutorial", ".config/corral/profiles/notes.toml", ".local/share/corral/homes/notes"} {
		if u.Exists(made) {
			t.Errorf("the tutorial leaves %s behind", made)
		}
	}
}

func (s step) follow(u *harness.User) {
	running := startShell(u, s.commands.text())
	pasted := false
	for _, b := range s.dialogue {
		switch b.Language {
		case "jsonl":
			running.write(b.text())
			pasted = true
		case "text":
			for _, line := range b.Lines {
				running.shows(strings.ReplaceAll(line, "/home/you", u.Home))
			}
		default:
			u.T.Fatalf("the tutorial has a block of %q, which this test cannot follow", b.Language)
		}
	}
	if pasted {
		running.write(ctrlD)
	}
	running.succeeds()
}

// shows waits for a line of the tutorial's output, in which "..." stands for any text.
// If the line is a question with its answer, it types that answer.
func (s shell) shows(line string) {
	s.T.Helper()
	asked, answer, isQuestion := strings.Cut(line, question)
	if isQuestion {
		s.await(regexp.QuoteMeta(asked + question))
		s.write(answer + "\n")
		return
	}
	s.await(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*?"))
}
