package compat

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"corral/integration/harness"
)

// A willingUser answers `always` to each of corral's access questions, and declines any other form.
type willingUser struct {
	mu        sync.Mutex
	questions []string // the first line of each
}

func (w *willingUser) answer(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	var form struct {
		Properties map[string]json.RawMessage `json:"properties"`
	}
	if err := json.Unmarshal([]byte(harness.ToJSON(request.Params.RequestedSchema)), &form); err != nil {
		return nil, err
	}
	if form.Properties["answer"] == nil {
		return &mcp.ElicitResult{Action: "decline"}, nil
	}
	question, _, _ := strings.Cut(request.Params.Message, "\n")
	w.mu.Lock()
	defer w.mu.Unlock()
	w.questions = append(w.questions, question)
	return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"answer": "always"}}, nil
}

func (w *willingUser) asked() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.questions)
}

// program prepares a command that is found on the user's PATH, and starts in the project.
func (a *attempt) program(ctx context.Context, words ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/usr/bin/env", words...)
	cmd.Dir = a.user.Dir
	cmd.Env = slices.Clone(a.user.Env)
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// use starts an entry as an editor does that has the project open, and gives the server its job.
func (a *attempt) use(ctx context.Context, entry configEntry) outcome {
	cmd := a.program(ctx, append([]string{entry.Command}, entry.Args...)...)
	for name, value := range entry.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	stderr, err := os.Create(a.user.Path("stderr"))
	harness.NoError(a.user.T, err)
	defer stderr.Close()
	cmd.Stderr = stderr
	defer func() { a.note("stderr", a.user.Read("stderr")) }()

	var person willingUser
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, &mcp.ClientOptions{ElicitationHandler: person.answer})
	client.AddRoots(&mcp.Root{URI: "file://" + a.user.Dir}) //nolint:staticcheck // clients still offer roots
	options := &mcp.ClientSessionOptions{ProtocolVersion: string(harness.Legacy)}
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, options)
	if err != nil {
		a.note("connecting", err.Error())
		return outcome{failure: errors.New("it did not start")}
	}
	defer session.Close()

	failure := a.call(ctx, session)
	if failure != nil && len(person.asked()) > 0 {
		failure = a.call(ctx, session)
	}
	return outcome{questions: person.asked(), failure: failure}
}

// call makes the case's call, and returns the first effect that it lacks.
func (a *attempt) call(ctx context.Context, session *mcp.ClientSession) error {
	if err := a.findTool(ctx, session); err != nil {
		return err
	}
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: a.tool, Arguments: json.RawMessage(a.withHome(a.arguments))})
	if err != nil {
		a.note("calling", err.Error())
		return errors.New("the call got no result")
	}
	text := harness.ToJSON(result)
	a.note("result", text)
	a.note("requests", a.requests.String())
	return a.missingEffect(text)
}

// findTool lists the tools, since a model can call only those.
func (a *attempt) findTool(ctx context.Context, session *mcp.ClientSession) error {
	var listed []string
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			a.note("listing", err.Error())
			return errors.New("it listed no tools")
		}
		listed = append(listed, tool.Name)
	}
	if !slices.Contains(listed, a.tool) {
		a.note("tools", strings.Join(listed, " "))
		return errors.New("the tool is not listed")
	}
	return nil
}
