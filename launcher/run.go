package launcher

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"corral/launcher/approval"
	"corral/launcher/display"
	"corral/launcher/guard"
	"corral/launcher/pending"
	"corral/launcher/relay"
	"corral/launcher/scan"
	"corral/launcher/store"
	"corral/sandbox"
)

// When the client has finished, the server gets exitTime to end by itself and
// termTime after SIGTERM; then what is left of its output gets drainTime.
const (
	exitTime  = 1500 * time.Millisecond
	termTime  = 800 * time.Millisecond
	drainTime = 300 * time.Millisecond
	// tellTime is how long a failure waits for a first request to answer.
	tellTime = 3 * time.Second
)

// Run is what a client starts: it relays stdio to the named server, and returns
// the server's exit status.
func Run(name string) int {
	// Three threads wait in syscalls. Without processors to spare, Go keeps taking theirs away.
	runtime.GOMAXPROCS(6)
	signals := notify()
	dirs, err := store.Locate()
	if err != nil {
		return refuse(err, signals)
	}
	changes, stopListening := listen(dirs, name)
	defer stopListening()
	plan, err := approval.Current(dirs, name)
	if err != nil {
		return refuse(err, signals)
	}
	l, err := start(dirs, plan, nil, os.LookupEnv, approval.Here(), map[string]string{})
	if err != nil {
		return refuse(err, signals)
	}
	sandbox.Settle()
	return l.serve(os.Stdin, os.Stdout, signals, changes, stopListening)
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
	text := display.Error(why)
	fmt.Fprintln(os.Stderr, text)
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return NotStarted
	}
	var r *relay.Relay
	r = relay.New(os.Stdout, nil, relay.Hooks{Message: func(m *relay.Message) { r.Forward(m) }, Dropped: func(relay.Side, string) {}})
	told := r.End(text)
	awaitTold(r, told, background(func() { r.ReadClient(os.Stdin) }), signals)
	return NotStarted
}

func awaitTold(r *relay.Relay, told, clientDone <-chan struct{}, signals <-chan os.Signal) {
	select {
	case <-told:
	case <-clientDone:
	case <-signals:
	case <-time.After(tellTime):
	}
	within(drainTime, background(r.Flush))
}

// serve relays until the server has ended, and returns its exit status.
func (l *launch) serve(in io.Reader, out io.Writer, signals <-chan os.Signal, changes <-chan struct{}, stopListening func()) int {
	stderr := newStderr(os.Stderr, l.masker)
	stuck := make(chan struct{}, 1)
	g := &guard.Guard{Server: l.plan.Name, Profile: l.plan.Profile, Dirs: l.dirs, Masker: l.masker, Log: l.log, Journal: l.journal, Sandbox: l.process, View: l}
	r := relay.New(out, l.process.Stdin, relay.Hooks{
		Message: g.Inspect,
		Skim:    scan.Result,
		Noise:   stderr.print,
		Dropped: l.dropped,
		Stuck: func() {
			select {
			case stuck <- struct{}{}:
			default:
			}
		},
	})
	g.Relay = r
	go func() {
		pending.Waiting(l.dirs) // for what it deletes
		for range changes {
			if plan := l.followApproval(); plan != nil {
				r.Do(func() { g.Reload(plan.Profile) })
			}
		}
	}()
	var status int
	exited := background(func() { status = l.process.Wait() })
	clientDone := background(func() { r.ReadClient(in) })
	serverDone := background(func() { r.ReadServer(l.process.Stdout) })
	stderrDone := background(func() { stderr.copy(l.stderr()) })

	patience, asked, reason := exitTime, false, ""
	var received os.Signal = unix.SIGTERM
	select {
	case <-exited:
	case <-serverDone:
	case <-clientDone:
		asked = true
	case received = <-signals:
		patience, asked = 0, true
	case <-stuck:
		patience, reason = 0, "it did not read its input, and was stopped"
	}
	l.stop(patience, received, exited, signals)
	// A client that is still there may take its time over the last answers.
	if !asked {
		select {
		case <-serverDone:
		case <-clientDone:
		case <-signals:
		}
	}
	within(drainTime, background(func() { <-serverDone; <-stderrDone }))
	within(drainTime/3, background(func() { r.Do(g.Close) }))
	blocked := l.finish(status, reason)

	stopListening() // from now on it does not count as running

	text := fmt.Sprintf("corral: the server %q exited with status %d", l.plan.Name, status)
	if reason != "" {
		text += ": " + reason
	}
	text += "\nhint: " + cmp.Or(l.masker.Text(blocked), fmt.Sprintf("see its stderr, and `corral logs %s`", l.plan.Name))
	if why := l.haltedFor(); why != nil {
		text = display.Error(fmt.Errorf("the server %q was stopped: %w", l.plan.Name, why))
	}
	if !asked && (status != 0 || blocked != "") {
		stderr.say(text)
	}
	ended := background(func() {
		if told := r.End(text); !asked {
			awaitTold(r, told, clientDone, signals)
		}
	})
	within(drainTime/2, background(stderr.close))
	if asked {
		within(drainTime/2, ended)
	} else {
		within(tellTime+drainTime, ended)
	}
	return status
}

// stop waits for the sandbox to end, and helps it: after patience with that signal, or
// with the one that corral gets meanwhile, and then with KILL.
func (l *launch) stop(patience time.Duration, signal os.Signal, exited <-chan struct{}, signals <-chan os.Signal) {
	select {
	case <-exited:
		return
	case signal = <-signals:
	case <-time.After(patience):
	}
	go l.process.Signal(signal.(unix.Signal)) // pid 1 may be starved
	if !within(termTime, exited) {
		l.process.Kill()
		<-exited
	}
}

// background runs f in a goroutine, and returns a channel that closes when it is done.
func background(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

func within(d time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(d):
		return false
	}
}
