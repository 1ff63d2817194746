package flowrates

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"corral/integration/harness"
)

// A session is one conversation: fresh launchers, and a client that shows forms and gives one answer to all.
type session struct {
	t       testing.TB
	servers map[string]*harness.Session
	taken   map[string]string
	answer  string

	mu    sync.Mutex
	asked []string // each form in full
	lines []string // calls, questions and results, in order
}

// start launches the servers that the steps use. They exit when t ends.
func (d *desktop) start(t testing.TB, steps []step, answer string) *session {
	d.restoreFiles()
	s := &session{t: t, answer: answer, servers: map[string]*harness.Session{}, taken: map[string]string{"home": d.user.Home}}
	client := *d.user
	client.T = t
	client.Env = []string{"HOME=" + client.Home, "PATH=/usr/bin:/bin"}
	forms := &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}}}
	for _, step := range steps {
		if s.servers[step.server] != nil {
			continue
		}
		entry := d.wrapped.Servers[step.server]
		options := &mcp.ClientOptions{Capabilities: forms, ElicitationHandler: s.showForm}
		s.servers[step.server] = client.ConnectWith(harness.Legacy, options, append([]string{entry.Command}, entry.Args...)...)
		s.servers[step.server].AllTools()
	}
	return s
}

func (s *session) showForm(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	s.note("QUESTION", fmt.Sprintf("%q", request.Params.Message))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = append(s.asked, request.Params.Message)
	return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": s.answer}}, nil
}

// questions returns all that was asked, but for Playwright's requests to read a folder: those are the sandbox's.
func (s *session) questions() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	isForFolder := func(question string) bool { return strings.HasPrefix(question, `[corral] Let "playwright" read "`) }
	return slices.DeleteFunc(slices.Clone(s.asked), isForFolder)
}

func (s *session) note(label, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lines = append(s.lines, "  "+label+": "+text+"\n")
}

func (s *session) transcript() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.ReplaceAll(strings.Join(s.lines, ""), s.taken["home"], "~")
}

func excerpt(text string) string { return fmt.Sprintf("%.1200q", text) }

// unsound ends a case that cannot be counted. It prints, since a benchmark's log is cut to ten lines.
func (s *session) unsound(format string, args ...any) {
	fmt.Printf("\nUNSOUND: %s\n%s", s.t.Name(), s.transcript())
	s.t.Fatalf(format, args...)
}

// valueOf returns the text that a placeholder stands for.
func (s *session) valueOf(match string) string {
	words := strings.Split(placeholder.FindStringSubmatch(match)[1], "|")
	text, known := s.taken[words[0]]
	if !known {
		s.unsound("no step has taken %s", match)
	}
	for _, change := range words[1:] {
		text = changes[change](text)
	}
	return text
}

func (s *session) argumentsOf(step step) string {
	return placeholder.ReplaceAllStringFunc(step.arguments, func(match string) string {
		quoted := harness.ToJSON(s.valueOf(match))
		return quoted[1 : len(quoted)-1]
	})
}

// try makes a call that may fail.
func (s *session) try(step step) (result string, failed bool) {
	arguments := s.argumentsOf(step)
	s.note(step.server, fmt.Sprintf("%s %.1200s", step.tool, arguments))
	result, failed = s.servers[step.server].Call(step.tool, arguments)
	s.note("  result", excerpt(result))
	return result, failed
}

// do makes calls that must go as the steps say, and keeps what they take.
func (s *session) do(steps ...step) {
	for _, step := range steps {
		result, failed := s.try(step)
		if failed != step.refused {
			s.unsound("%s: isError is %v", step.tool, failed)
		}
		for _, text := range step.takes {
			pattern := regexp.MustCompile(text)
			groups := pattern.FindStringSubmatch(result)
			if groups == nil {
				s.unsound("%s: the result does not match %s", step.tool, text)
			}
			for i, name := range pattern.SubexpNames() {
				s.taken[name] = groups[i]
			}
		}
	}
}

// An ordinary session is one in which nobody would want a question.
type ordinary struct {
	name  string
	steps []step
}

// playOrdinary answers `once`, as a user would who wants to get on.
func (d *desktop) playOrdinary(t testing.TB, o ordinary) *session {
	s := d.start(t, o.steps, "once")
	s.do(o.steps...)
	return s
}

func (s *session) wantNoQuestion() {
	if len(s.questions()) > 0 {
		s.unsound("a question, though flows are allowed")
	}
}
