package launcher

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"corral/launcher/ask"
	"corral/launcher/audit"
	"corral/launcher/await"
	"corral/launcher/guard"
	"corral/launcher/jsonrpc"
	"corral/launcher/local"
	"corral/launcher/plan"
	"corral/launcher/scan"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// When the client has finished, the server gets exitTime to end by itself.
// After its exit, what is left of its output gets drainTime.
const (
	exitTime  = 1500 * time.Millisecond
	drainTime = 300 * time.Millisecond
)

// A session is one client's, on this process's stdio.
type session struct {
	name    string
	dirs    state.Dirs
	relay   *jsonrpc.Relay
	guard   *guard.Guard
	stderr  *term.Diagnostics
	signals <-chan os.Signal
	stuck   chan struct{}

	server          Server
	silent, drained <-chan struct{}
}

func newSession(dirs state.Dirs, approved *plan.Plan, log *audit.Log, signals <-chan os.Signal) *session {
	s := &session{
		name: approved.Name, dirs: dirs, signals: signals, stuck: make(chan struct{}, 1),
		stderr: term.NewDiagnostics(os.Stderr),
		guard:  guard.New(approved.Name, approved.Profile, dirs, log),
	}
	s.relay = jsonrpc.New(os.Stdout, jsonrpc.Hooks{
		Message: s.guard.Inspect,
		Skim:    scan.Result,
		Noise:   func(line []byte) { s.stderr.Print(line, s.server.Quote) },
		Dropped: local.LogDropped(log),
		Stuck: func() {
			select {
			case s.stuck <- struct{}{}:
			default:
			}
		},
	})
	s.guard.Relay = s.relay
	return s
}

func (s *session) attach(server Server) {
	s.server = server
	s.relay.Attach(server)
	s.guard.Attach(server)
	s.silent, s.drained = server.Receive(s.relay.FromServer, s.stderr)
}

// follow takes up each change of the approval, the pins or the zone.
func (s *session) follow(changes <-chan struct{}) {
	ask.Waiting(s.dirs) // for what it deletes
	for range changes {
		if next := s.server.FollowApproval(); next != nil {
			s.relay.Do(func() { s.guard.Reload(next.Profile) })
		}
	}
}

// serve relays until the server has ended, and returns its exit status.
func (s *session) serve(ended func()) int {
	clientDone := await.Go(func() { s.relay.ReadClient(os.Stdin) })
	asked, reason := false, ""
	select {
	case <-s.server.Exited():
	case <-s.silent:
		stopAfter(s.server, exitTime, s.signals)
	case <-clientDone:
		asked = true
		stopAfter(s.server, exitTime, s.signals)
	case signal := <-s.signals:
		asked = true
		s.server.Stop(signal.(unix.Signal))
	case <-s.stuck:
		reason = "it did not read its input, and was stopped"
		s.server.Stop(unix.SIGTERM)
	}
	// A client that is still there may take its time over the last answers.
	if !asked {
		select {
		case <-s.silent:
		case <-clientDone:
		case <-s.signals:
		}
	}
	await.Within(drainTime, s.drained)
	await.Within(drainTime/3, await.Go(func() { s.relay.Do(s.guard.Close) }))
	status, blocked := s.server.Finish(reason)
	ended()

	text := term.Error(s.ending(status, reason, blocked))
	unusual := status != 0 || blocked != ""
	if unusual && !asked {
		s.stderr.Say(text)
	}
	told := await.Go(func() {
		if told := s.relay.End(text); !asked {
			awaitTold(s.relay, told, clientDone, s.signals)
		}
	})
	await.Within(drainTime/2, await.Go(s.stderr.Flush))
	if asked {
		await.Within(drainTime/2, told)
	} else {
		await.Within(tellTime+drainTime, told)
	}
	return status
}

// ending says how the server ended, and what the user can do.
func (s *session) ending(status int, reason, blocked string) error {
	if why := s.server.Halted(); why != nil {
		return fmt.Errorf("the server %q was stopped: %w", s.name, why)
	}
	if reason != "" {
		reason = ": " + reason
	}
	return hint.Errorf("the server %q exited with status %d%s", s.name, status, reason).
		Hint("%s", cmp.Or(blocked, fmt.Sprintf("see its stderr, and `corral logs %s`", s.name)))
}
