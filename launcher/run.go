package launcher

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	xterm "golang.org/x/term"

	"corral/launcher/audit"
	"corral/launcher/await"
	"corral/launcher/jsonrpc"
	"corral/launcher/ledger"
	"corral/launcher/local"
	"corral/launcher/plan"
	"corral/launcher/recall"
	"corral/launcher/start"
	"corral/launcher/state"
	"corral/launcher/term"
)

// tellTime is how long a failure waits for a first request to answer.
const tellTime = 3 * time.Second

// Run is what a client starts: it relays stdio to the named server, and returns
// the server's exit status.
func Run(name string) int {
	signals := notify()
	dirs, err := state.Locate()
	if err != nil {
		return refuse(err, signals)
	}
	presence := dirs.Appear(name)
	defer presence.Leave()
	log := sync.OnceValue(func() *audit.Log { return local.OpenLog(dirs, name) }) // not for a name that is no server's
	lent := &loans{}
	prepare := func() (Launch, error) { return prepareLaunch(dirs, name, lent, log) }
	first, err := prepare()
	if err != nil {
		presence.Leave()
		return refuse(err, signals)
	}
	defer log().Close()
	log().SetPackage(ledger.Package(first.Plan))
	s := newSession(dirs, first, prepare, lent, log(), presence)
	stopSharing := s.shareFingerprints()
	defer stopSharing()
	if !first.waits() {
		s.relay.Do(func() { s.whenReady(func(error) {}) })
	}
	go s.follow()
	return s.serve(signals)
}

// prepareLaunch makes every check of a start that needs no process, so that a session is refused at once if any would be.
// The access that it finds only chooses the stored answers. No sandbox is built from it: the start looks again.
func prepareLaunch(dirs state.Dirs, name string, lent *loans, log func() *audit.Log) (Launch, error) {
	stamp := approvalStamp(dirs, name)
	approved, err := plan.Current(dirs, name)
	if err != nil {
		return Launch{}, err
	}
	inForce := lent.widen(dirs, approved)
	access, err := inForce.Access(dirs, plan.Here())
	if err != nil {
		return Launch{}, err
	}
	facts, err := inForce.Facts(dirs, access, os.LookupEnv)
	if err != nil {
		return Launch{}, err
	}
	begin := func(outdated func(), user start.User) (start.Server, error) {
		launch := newLaunch(dirs, approved, log())
		launch.Plan = inForce
		launch.Outdated = outdated
		return start.Either(launch, user)
	}
	return Launch{Plan: inForce, Book: recall.Open(dirs, name, facts), Start: begin, approval: stamp}, nil
}

// newLaunch is a launch with what this process was given.
func newLaunch(dirs state.Dirs, approved *plan.Plan, log *audit.Log) local.Launch {
	return local.Launch{
		Dirs: dirs, Plan: approved, Lookup: os.LookupEnv, Place: plan.Here(), Log: log, Secrets: map[string]string{},
		StillApproved: func() error { return approved.CheckStillApproved(dirs) },
	}
}

// notify returns the signals that ask us to stop, and makes a write to a closed stdout an error.
func notify() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	return signals
}

// Refuse answers a client for which nothing can be started.
func Refuse(why error) int { return refuse(why, notify()) }

// refuse says why nothing started, both ways, since clients show one or the other.
func refuse(why error, signals <-chan os.Signal) int {
	text := term.Error(why)
	fmt.Fprintln(os.Stderr, text)
	if xterm.IsTerminal(int(os.Stdin.Fd())) {
		return local.NotStarted
	}
	var relay *jsonrpc.Relay
	relay = jsonrpc.New(os.Stdout, jsonrpc.Hooks{
		Message: func(m *jsonrpc.Message) { relay.Forward(m) },
		Dropped: func(jsonrpc.Side, string) {},
	})
	told := relay.End(text)
	awaitTold(relay, told, await.Go(func() { relay.ReadClient(os.Stdin) }), signals)
	return local.NotStarted
}

// awaitTold waits until the client has had an answer that it will show, or is not going to ask.
func awaitTold(relay *jsonrpc.Relay, told, clientDone <-chan struct{}, signals <-chan os.Signal) {
	select {
	case <-told:
	case <-clientDone:
	case <-signals:
	case <-time.After(tellTime):
	}
	await.Within(drainTime, await.Go(relay.Flush))
}
