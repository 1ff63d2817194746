package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// patience bounds every wait. It is there to turn a hang into a failure, not to judge speed.
const patience = 90 * time.Second

// A user has an empty home and a clean environment, and shares nothing with other tests.
// Its methods end the test when something that is not under test goes wrong.
type user struct {
	t    testing.TB
	home string
	dir  string   // where commands start: home, unless the test changes it
	env  []string // of two values for one variable, the later counts
}

func newUser(t testing.TB) *user {
	t.Helper()
	// Shorter than t.TempDir, since a Unix socket's path has only 108 bytes.
	home, err := os.MkdirTemp("", "home")
	noError(t, err)
	return &user{t: t, home: home, dir: home, env: []string{"HOME=" + home, "PATH=" + suite.Path}}
}

func (u *user) setenv(name, value string) { u.env = append(u.env, name+"="+value) }

// trustCA makes the user trust the mocks' certificates. Call it before approve, which records it.
func (u *user) trustCA() {
	file := u.write("test-ca.pem", internet.caPEM())
	u.setenv("SSL_CERT_FILE", file)
	u.setenv("NODE_EXTRA_CA_CERTS", file)
}

// path returns the full path of a name in the home.
func (u *user) path(name string) string { return filepath.Join(u.home, name) }

// mkdir makes a folder in the home and returns its full path.
func (u *user) mkdir(name string) string {
	u.t.Helper()
	noError(u.t, os.MkdirAll(u.path(name), 0o700))
	return u.path(name)
}

// write makes a file in the home, with the folders above it, and returns its full path.
func (u *user) write(name, content string) string {
	u.t.Helper()
	u.mkdir(filepath.Dir(name))
	noError(u.t, os.WriteFile(u.path(name), []byte(content), 0o600))
	return u.path(name)
}

func (u *user) read(name string) string {
	u.t.Helper()
	data, err := os.ReadFile(u.path(name))
	noError(u.t, err)
	return string(data)
}

// profile writes the profile of a server and returns its full path.
func (u *user) profile(name, toml string) string {
	u.t.Helper()
	return u.write(".config/corral/profiles/"+name+".toml", toml)
}

// command prepares a program to run as the user. It is killed when the test ends.
func (u *user) command(program string, args ...string) *exec.Cmd {
	// Not t.Context, which ends before the cleanups that close a session in good order.
	ctx, cancel := context.WithCancel(context.Background())
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.dir, u.env, 5*time.Second
	return cmd
}

// A result is how a command ended. The code is -1 if a signal killed it.
type result struct {
	stdout, stderr string
	code           int
}

func (r result) String() string {
	return fmt.Sprintf("exit code %d\nstdout:\n%s\nstderr:\n%s", r.code, r.stdout, r.stderr)
}

// run runs a program to its end, with no input.
func (u *user) run(program string, args ...string) result {
	u.t.Helper()
	var stdout, stderr strings.Builder
	cmd := u.command(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	noError(u.t, cmd.Start())
	code, inTime := waitFor(cmd)
	r := result{stdout.String(), stderr.String(), code}
	if !inTime {
		u.t.Fatalf("%s: still running after %v\n%v", cmd, patience, r)
	}
	return r
}

// waitFor returns the exit code of a started command, and kills it if it outlasts our patience.
func waitFor(cmd *exec.Cmd) (code int, inTime bool) {
	timer := time.AfterFunc(patience, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode(), timer.Stop()
}

// mustRun runs a program that has to succeed, and returns its standard output.
func (u *user) mustRun(program string, args ...string) string {
	u.t.Helper()
	r := u.run(program, args...)
	if r.code != 0 {
		u.t.Fatalf("%s %q: %v", program, args, r)
	}
	return r.stdout
}

func (u *user) corral(args ...string) result {
	u.t.Helper()
	return u.run("corral", args...)
}

func (u *user) approve(name string) {
	u.t.Helper()
	u.mustRun("corral", "approve", name, "--yes")
}

// exec runs a command in the sandbox of an approved server.
func (u *user) exec(name string, command ...string) result {
	u.t.Helper()
	return u.corral(append([]string{"exec", name, "--"}, command...)...)
}

// An event is one line of the log.
type event struct {
	Time                                                   time.Time
	Server, Run, Event, Kind, Action, Target, Reason, Tool string
	Sensitive, Fix, Verdict                                string
	Arguments, Result                                      json.RawMessage
	Size                                                   int
	Error                                                  bool
	Count                                                  int
}

// events returns what `corral logs --json` prints, given further arguments such as "mail", "--denied".
func (u *user) events(args ...string) []event {
	u.t.Helper()
	var events []event
	for line := range strings.Lines(u.mustRun("corral", append([]string{"logs", "--json"}, args...)...)) {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			u.t.Fatalf("log line %q: %v", line, err)
		}
		events = append(events, e)
	}
	return events
}
