package harness

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// A RawSession is a client that deals in lines, for what an SDK would refuse to send or would hide.
type RawSession struct {
	T             testing.TB
	Cmd           *exec.Cmd
	stdin, stdout *os.File
	lines         *bufio.Reader
	Stderr        func() string // all that was written so far
}

// Start starts `corral run name`.
func (u *User) Start(name string) *RawSession {
	u.T.Helper()
	return u.StartCommand("corral", "run", name)
}

// StartCommand is Start for any command.
func (u *User) StartCommand(command ...string) *RawSession {
	u.T.Helper()
	childIn, stdin, err := os.Pipe()
	NoError(u.T, err)
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	NoError(u.T, err)
	defer childOut.Close()

	cmd := u.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout = childIn, childOut
	s := &RawSession{
		T:      u.T,
		Cmd:    cmd,
		Stderr: u.captureStderr(cmd),
		stdin:  stdin,
		stdout: stdout,
		lines:  bufio.NewReaderSize(stdout, 64<<10),
	}
	NoError(u.T, cmd.Start())
	u.T.Cleanup(func() {
		stdin.Close()
		stdout.Close()
		WaitFor(cmd)
	})
	return s
}

// Send writes line and a newline.
func (s *RawSession) Send(line string) {
	s.T.Helper()
	NoError(s.T, s.stdin.SetWriteDeadline(time.Now().Add(Patience)))
	_, err := s.stdin.WriteString(line + "\n")
	NoError(s.T, err)
}

// Receive returns the next line, without its newline.
func (s *RawSession) Receive() string {
	s.T.Helper()
	NoError(s.T, s.stdout.SetReadDeadline(time.Now().Add(Patience)))
	line, err := s.lines.ReadString('\n')
	if err != nil {
		s.T.Fatalf("waiting for a line: %v, after %.200q", err, line)
	}
	return strings.TrimSuffix(line, "\n")
}

// CloseStdin ends the session as a client does.
func (s *RawSession) CloseStdin() { s.stdin.Close() }

// Wait waits for the command to end, and returns the output that was not received. It leaves stdin open.
func (s *RawSession) Wait() Result {
	s.T.Helper()
	NoError(s.T, s.stdout.SetReadDeadline(time.Now().Add(Patience)))
	rest, err := io.ReadAll(s.lines)
	NoError(s.T, err)
	code, inTime := WaitFor(s.Cmd)
	if !inTime {
		s.T.Fatalf("%s: still running after %v", s.Cmd, Patience)
	}
	return Result{Stdout: string(rest), Stderr: s.Stderr(), Code: code}
}
