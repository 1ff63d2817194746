package integration

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// An era is named by the protocol version that a client asks for. A client that asks for the
// modern one falls back if the server does not speak it.
type era string

const (
	legacy era = "2025-11-25"
	modern era = "2026-07-28"
)

// A session is the official Go SDK's client, connected to a server until the test ends.
type session struct {
	*mcp.ClientSession
	t   testing.TB
	cmd *exec.Cmd
}

// connect starts `corral run name` as a client would.
func (u *user) connect(name string, e era) *session {
	u.t.Helper()
	return u.connectTo(e, "corral", "run", name)
}

// connectTo is connect for any command, such as a bare server.
func (u *user) connectTo(e era, command ...string) *session {
	u.t.Helper()
	return u.connectWith(e, &mcp.ClientOptions{}, command...)
}

// connectWith is connectTo for a client with handlers or capabilities.
func (u *user) connectWith(e era, options *mcp.ClientOptions, command ...string) *session {
	u.t.Helper()
	cmd := u.command(command[0], command[1:]...)
	u.captureStderr(cmd)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	// Offers nothing: given roots, a server may prefer them to its arguments.
	options.Capabilities = cmp.Or(options.Capabilities, &mcp.ClientCapabilities{})
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options)
	cs, err := client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: string(e)})
	noError(u.t, err)
	u.t.Cleanup(func() { cs.Close() })
	return &session{cs, u.t, cmd}
}

// era returns the version that the two sides agreed on.
func (s *session) era() era { return era(s.InitializeResult().ProtocolVersion) }

func (s *session) tools() []*mcp.Tool {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var tools []*mcp.Tool
	for tool, err := range s.Tools(ctx, nil) {
		noError(s.t, err)
		tools = append(tools, tool)
	}
	return tools
}

// call calls a tool with arguments in JSON, and returns the text of its result.
func (s *session) call(tool, arguments string) (text string, isError bool) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	res, err := s.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	noError(s.t, err)
	for _, content := range res.Content {
		if c, ok := content.(*mcp.TextContent); ok {
			text += c.Text
		}
	}
	return text, res.IsError
}

// A rawSession is a client that deals in lines, for what an SDK would refuse to send or would hide.
type rawSession struct {
	t             testing.TB
	cmd           *exec.Cmd
	stdin, stdout *os.File
	lines         *bufio.Reader
	stderr        func() string // all that was written so far
}

// start starts `corral run name`.
func (u *user) start(name string) *rawSession {
	u.t.Helper()
	return u.startCommand("corral", "run", name)
}

// startCommand is start for any command.
func (u *user) startCommand(command ...string) *rawSession {
	u.t.Helper()
	childIn, stdin, err := os.Pipe()
	noError(u.t, err)
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	noError(u.t, err)
	defer childOut.Close()

	cmd := u.command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout = childIn, childOut
	s := &rawSession{u.t, cmd, stdin, stdout, bufio.NewReaderSize(stdout, 64<<10), u.captureStderr(cmd)}
	noError(u.t, cmd.Start())
	u.t.Cleanup(func() {
		stdin.Close()
		stdout.Close()
		waitFor(cmd)
	})
	return s
}

// send writes line and a newline.
func (s *rawSession) send(line string) {
	s.t.Helper()
	noError(s.t, s.stdin.SetWriteDeadline(time.Now().Add(patience)))
	_, err := s.stdin.WriteString(line + "\n")
	noError(s.t, err)
}

// receive returns the next line, without its newline.
func (s *rawSession) receive() string {
	s.t.Helper()
	noError(s.t, s.stdout.SetReadDeadline(time.Now().Add(patience)))
	line, err := s.lines.ReadString('\n')
	if err != nil {
		s.t.Fatalf("waiting for a line: %v, after %.200q", err, line)
	}
	return strings.TrimSuffix(line, "\n")
}

func (s *rawSession) closeStdin() { s.stdin.Close() }

// wait waits for the command to end, and returns the output that was not received. It leaves stdin open.
func (s *rawSession) wait() result {
	s.t.Helper()
	noError(s.t, s.stdout.SetReadDeadline(time.Now().Add(patience)))
	rest, err := io.ReadAll(s.lines)
	noError(s.t, err)
	code, inTime := waitFor(s.cmd)
	if !inTime {
		s.t.Fatalf("%s: still running after %v", s.cmd, patience)
	}
	return result{string(rest), s.stderr(), code}
}

// captureStderr keeps what cmd writes to stderr, and shows the end of it if the test fails.
func (u *user) captureStderr(cmd *exec.Cmd) (read func() string) {
	u.t.Helper()
	file, err := os.CreateTemp("", "stderr")
	noError(u.t, err)
	cmd.Stderr = file
	read = func() string {
		data, err := os.ReadFile(file.Name())
		noError(u.t, err)
		return string(data)
	}
	u.t.Cleanup(func() {
		if u.t.Failed() {
			text := read()
			u.t.Logf("stderr of %s:\n%s", cmd, text[max(0, len(text)-4096):])
		}
		noError(u.t, errors.Join(file.Close(), os.Remove(file.Name())))
	})
	return read
}
