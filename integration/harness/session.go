package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An Era is named by the protocol version that a client asks for. A client that asks for the
// modern one falls back if the server does not speak it.
type Era string

const (
	Legacy Era = "2025-11-25"
	Modern Era = "2026-07-28"
)

// A Session is the official Go SDK's client, connected to a server until the test ends.
type Session struct {
	*mcp.ClientSession
	T   testing.TB
	Cmd *exec.Cmd
}

// Connect starts `corral run name` as a client would.
func (u *User) Connect(name string, e Era) *Session {
	u.T.Helper()
	return u.ConnectTo(e, "corral", "run", name)
}

// ConnectTo is Connect for any command, such as a bare server.
func (u *User) ConnectTo(e Era, command ...string) *Session {
	u.T.Helper()
	return u.ConnectWith(e, &mcp.ClientOptions{}, command...)
}

// ConnectWith is ConnectTo for a client with handlers or capabilities.
func (u *User) ConnectWith(e Era, options *mcp.ClientOptions, command ...string) *Session {
	u.T.Helper()
	cmd := u.Command(command[0], command[1:]...)
	u.captureStderr(cmd)
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	// Offers nothing: given roots, a server may prefer them to its arguments.
	options.Capabilities = cmp.Or(options.Capabilities, &mcp.ClientCapabilities{})
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	cs, err := client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: string(e)})
	NoError(u.T, err)
	u.T.Cleanup(func() { cs.Close() })
	return &Session{ClientSession: cs, T: u.T, Cmd: cmd}
}

// Era returns the version that the two sides agreed on.
func (s *Session) Era() Era { return Era(s.InitializeResult().ProtocolVersion) }

// AllTools lists the tools of every page.
func (s *Session) AllTools() []*mcp.Tool {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var tools []*mcp.Tool
	for tool, err := range s.Tools(ctx, nil) {
		NoError(s.T, err)
		tools = append(tools, tool)
	}
	return tools
}

// Call calls a tool with arguments in JSON, and returns the text of its result.
func (s *Session) Call(tool, arguments string) (text string, isError bool) {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	res, err := s.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	NoError(s.T, err)
	for _, content := range res.Content {
		if c, ok := content.(*mcp.TextContent); ok {
			text += c.Text
		}
	}
	return text, res.IsError
}

// captureStderr keeps what cmd writes to stderr, and shows the end of it if the test fails.
func (u *User) captureStderr(cmd *exec.Cmd) (read func() string) {
	u.T.Helper()
	file, err := os.CreateTemp("", "stderr")
	NoError(u.T, err)
	cmd.Stderr = file
	read = func() string {
		data, err := os.ReadFile(file.Name())
		NoError(u.T, err)
		return string(data)
	}
	u.T.Cleanup(func() {
		if u.T.Failed() {
			text := read()
			u.T.Logf("stderr of %s:\n%s", cmd, text[max(0, len(text)-4096):])
		}
		NoError(u.T, errors.Join(file.Close(), os.Remove(file.Name())))
	})
	return read
}

// Refuses asserts that corral fails a call, in words that hold each part of why.
func (s *Session) Refuses(tool, arguments string, why ...string) {
	s.T.Helper()
	text, failed := s.Call(tool, arguments)
	Same(s.T, failed, true)
	Holds(s.T, text, append(why, "corral: ")...)
}

// Accepts asserts that a call succeeds, and returns its text.
func (s *Session) Accepts(tool, arguments string) string {
	s.T.Helper()
	text, failed := s.Call(tool, arguments)
	if failed {
		s.T.Errorf("%s %s failed: %s", tool, arguments, text)
	}
	return text
}
