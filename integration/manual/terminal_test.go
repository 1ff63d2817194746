package manual

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"corral/integration/harness"
)

const (
	question = "[y/N] "
	ended    = "the commands ended with status "
	paused   = "q for the rest --"
	ctrlD    = "\x04"
)

// A shell is commands running on a terminal, which the test reads and types into as a reader would.
type shell struct{ *harness.Terminal }

// startShell runs commands until one fails.
func startShell(u *harness.User, commands string) shell {
	return shell{u.Terminal(fmt.Sprintf("export NO_COLOR=1\n(set -e\n%s\n)\necho %s$?.", commands, ended))}
}

func (s shell) write(text string) {
	s.T.Helper()
	_, err := io.WriteString(s.Master, text)
	harness.NoError(s.T, err)
}

// await reads on, past any pager, until the pattern has been shown, and returns all that was shown up to its end.
func (s shell) await(pattern string) string {
	s.T.Helper()
	wanted := regexp.MustCompile(pattern)
	for {
		if at := wanted.FindStringIndex(s.Unread); at != nil {
			shown := s.Unread[:at[1]]
			s.Unread = s.Unread[at[1]:]
			return shown
		}
		if strings.Contains(s.Unread, paused) {
			s.Unread = strings.Replace(s.Unread, paused, "", 1)
			s.write("q")
		}
		if err := s.Fill(); err != nil {
			s.T.Fatalf("waiting for %s (timed out: %t), after:\n%s", pattern, os.IsTimeout(err), s.Unread)
		}
	}
}

// succeeds waits for the commands to end well, with no further input.
func (s shell) succeeds() {
	s.T.Helper()
	s.checkStatus(s.await(ended + `\d+\.`))
}

// succeedsOnYes does the same, and answers yes to each question.
func (s shell) succeedsOnYes() {
	s.T.Helper()
	var shown string
	for {
		shown += s.await(regexp.QuoteMeta(question) + "|" + ended + `\d+\.`)
		if !strings.HasSuffix(shown, question) {
			break
		}
		s.write("y\n")
	}
	s.checkStatus(shown)
}

func (s shell) checkStatus(shown string) {
	s.T.Helper()
	if !strings.HasSuffix(shown, ended+"0.") {
		s.T.Fatalf("a command failed:\n%s", shown)
	}
}
