package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"golang.org/x/sys/unix"

	"corral/launcher/audit"
	"corral/launcher/await"
	"corral/launcher/guard"
	"corral/launcher/jsonrpc"
	"corral/launcher/local"
	"corral/launcher/mcp"
	"corral/launcher/plan"
	"corral/launcher/scan"
	"corral/launcher/state"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

// When its input ends, a server gets up to finishTime for the calls in flight, then exitTime to end by itself.
// After its exit, what is left of its output gets drainTime.
const (
	finishTime = 10 * time.Minute
	exitTime   = 1500 * time.Millisecond
	drainTime  = 300 * time.Millisecond
)

// A session is one client's, on this process's stdio.
type session struct {
	name     string
	began    time.Time
	dirs     state.Dirs
	prepare  func() (Launch, error) // under the approval as it is then
	loans    *loans
	log      *audit.Log
	presence *state.Presence
	relay    *jsonrpc.Relay
	guard    *guard.Guard
	stderr   *term.Diagnostics
	leaving  chan struct{} // closed when the client has finished, or corral is told to stop
	over     chan ending   // receives when the session cannot go on

	// The rest is under the relay's lock.
	lifecycle
	launch   Launch
	inForce  *plan.Plan        // the latest approval, with the loans
	refused  []audit.Allowance // by the user, in this session
	private  bool              // the server has had private access, and may remember what it reached
	history  history
	approval string // the stamp of its file, when that was last read
	trim     *time.Timer

	clientNamed bool // to the log
}

// An ending is why a session cannot go on.
type ending struct {
	status int
	why    error
	quiet  bool // there is nothing in it for stderr
}

func newSession(
	dirs state.Dirs, first Launch, prepare func() (Launch, error), lent *loans, log *audit.Log, presence *state.Presence,
) *session {
	name := first.Plan.Name
	s := &session{
		began: time.Now(),
		name:  name, dirs: dirs, prepare: prepare, log: log, presence: presence, launch: first, approval: first.approval,
		loans:   lent,
		inForce: first.Plan,
		private: first.Plan.HasPrivateAccess(),
		stderr:  term.NewDiagnostics(os.Stderr),
		guard:   guard.New(name, first.Plan.Profile, dirs, log),
		leaving: make(chan struct{}),
		over:    make(chan ending, 1),
		history: newHistory(),
	}
	s.relay = jsonrpc.New(os.Stdout, jsonrpc.Hooks{
		Message:  s.inspect,
		Divert:   s.divert,
		Answered: s.learn,
		Skim:     scan.Result,
		Noise:    func(line []byte) { s.stderr.Print(line, s.latest.Load().Quote) },
		Dropped:  local.LogDropped(log),
		Stuck:    func() { s.run.giveUp("it did not read its input, and was stopped") },
	})
	s.guard.Relay = s.relay
	s.guard.AwaitServer = s.whenReady
	s.guard.Objected = s.unlearn
	s.guard.AskFor(s)
	return s
}

// inspect sees every message before the guard does.
func (s *session) inspect(m *jsonrpc.Message) {
	s.trimAfter(m)
	s.nameClient(m)
	if m.From == jsonrpc.Server && !m.Own {
		s.watchConduct(m)
		m = s.history.reconcile(m)
	}
	if m != nil {
		s.guard.Inspect(m)
	}
}

// nameClient tells the log what the client calls itself. A modern one says so in every request, and only its first is read.
func (s *session) nameClient(m *jsonrpc.Message) {
	isNews := !s.clientNamed || m.Method == mcp.Initialize
	if !isNews || m.From != jsonrpc.Client || m.Own || !m.IsRequest() {
		return
	}
	if client, said := mcp.ClientOf(m); said {
		s.clientNamed = true
		s.log.SetClient(client.Name)
	}
}

// trimAfter gives back the memory that a large message took. An idle Go program would keep it for minutes.
func (s *session) trimAfter(m *jsonrpc.Message) {
	const large, quietTime = 1 << 20, 5 * time.Second
	switch {
	case len(m.Bytes()) < large:
	case s.trim == nil:
		s.trim = time.AfterFunc(quietTime, debug.FreeOSMemory)
	default:
		s.trim.Reset(quietTime)
	}
}

func (s *session) stopped(why error) error {
	return fmt.Errorf("the server %q was stopped: %w", s.name, why)
}

// exited says how a server ended by itself, and what the user can do.
func (s *session) exited(r *run) error {
	if failure := r.Failure(); failure != nil {
		return failure
	}
	how := fmt.Sprintf("exited with status %d", r.status)
	if r.reason != "" {
		how += ": " + r.reason
	}
	return hint.Errorf("the server %q %s", s.name, how).
		Hint("%s", cmp.Or(r.blocked, fmt.Sprintf("see its stderr, and `corral logs %s`", s.name)))
}

// end has serve finish. The first reason counts.
func (s *session) end(e ending) {
	select {
	case s.over <- e:
	default:
	}
}

// serve relays until the client or the server has finished for good, and returns the exit status.
func (s *session) serve(signals <-chan os.Signal) int {
	clientDone := await.Go(func() { s.relay.ReadClient(os.Stdin) })
	select {
	case e := <-s.over:
		return s.report(e, clientDone, signals)
	case signal := <-signals:
		return s.leave(signal.(unix.Signal), func() {}, signals)
	case <-clientDone:
	}
	go s.relay.Do(s.guard.StopAsking)
	// What the client sent before it finished may still wait for a server.
	settled := make(chan struct{})
	go s.relay.Do(func() { s.whenSettled(func() { close(settled) }) })
	select {
	case e := <-s.over:
		return s.report(e, clientDone, signals)
	case signal := <-signals:
		return s.leave(signal.(unix.Signal), func() {}, signals)
	case <-settled:
		return s.leave(unix.SIGTERM, s.awaitCalls, signals)
	}
}

// awaitCalls returns exitTime after the server last had a request to answer, and someone to read the answer.
func (s *session) awaitCalls() {
	began := time.Now()
	for lastAtWork := began; time.Since(lastAtWork) < exitTime; time.Sleep(recheckTime) {
		inFlight := 0
		s.relay.Do(func() { _, inFlight = s.relay.Outstanding(jsonrpc.Client) })
		if inFlight > 0 && time.Since(began) < finishTime && clientListens() {
			lastAtWork = time.Now()
		}
	}
}

// clientListens reports whether our stdout still has a reader. A client that has died is owed no answer.
func clientListens() bool {
	// With no events asked for, only a hang-up is reported.
	hangUps, _ := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdout)}}, 0)
	return hangUps <= 0
}

// leave ends a session as it was asked to. The server gets the signal once patience has returned.
func (s *session) leave(signal unix.Signal, patience func(), signals <-chan os.Signal) int {
	close(s.leaving)
	e := ending{why: s.stopped(errors.New("the session has ended"))}
	if r := s.latest.Load(); r != nil {
		select {
		case <-r.Exited():
		case sooner := <-signals:
			r.Stop(sooner.(unix.Signal))
		case <-await.Go(patience):
			r.Stop(signal)
		}
		<-r.finished
		if !r.retired.Load() && r.Halted() == nil {
			e = ending{status: r.status, why: s.exited(r)}
		}
	}
	s.presence.Leave()
	told := await.Go(func() {
		s.relay.Do(s.guard.Close)
		s.relay.End(term.Error(e.why))
	})
	await.Within(drainTime/2, await.Go(s.stderr.Flush))
	await.Within(drainTime/2, told)
	return e.status
}

// report ends a session that cannot go on. It says why both ways, since clients show one or the other.
func (s *session) report(e ending, clientDone <-chan struct{}, signals <-chan os.Signal) int {
	close(s.leaving)
	if r := s.latest.Load(); r != nil {
		r.Stop(unix.SIGKILL)
		<-r.finished
	}
	s.presence.Leave()
	text := term.Error(e.why)
	if !e.quiet {
		s.stderr.Say(text)
	}
	told := await.Go(func() {
		s.relay.Do(s.guard.Close)
		awaitTold(s.relay, s.relay.End(text), clientDone, signals)
	})
	await.Within(drainTime/2, await.Go(s.stderr.Flush))
	await.Within(tellTime+drainTime, told)
	return e.status
}
