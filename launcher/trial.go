package launcher

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"corral/launcher/approval"
	"corral/launcher/display"
	"corral/launcher/relay"
	"corral/sandbox/hint"
)

const (
	// trialTime is how long a trial start waits for each answer.
	trialTime = 30 * time.Second
	// dummy stands for a variable that a trial start lacks.
	dummy = "corral-trial-dummy"
)

// Fill asks for a value that a trial start needs. Nothing keeps it.
func (r Review) Fill(what string) string {
	if value := r.Screen.Secret(what + ", for the trial start only (Enter for a dummy)"); value != "" {
		return value
	}
	return dummy
}

// withServer runs talk against a trial start. Secrets and variables of the command
// must have a value; those that are only passed are asked for if it fails without.
// A further start of a server that has answered asks and prints nothing.
func (r Review) withServer(plan *approval.Plan, further bool, talk func(*trial) error) error {
	lookup := r.Lookup.Over(r.filled)
	if further {
		_, err := r.attempt(plan, lookup, talk)
		return err
	}
	fill := func(names []string) (some bool) {
		for _, name := range names {
			if _, ok := lookup(name); !ok {
				r.filled[name], some = r.Fill(name), true
			}
		}
		return some
	}
	fill(slices.DeleteFunc(slices.Concat(plan.Profile.Variables(), plan.Profile.SecretNames()), func(name string) bool { return !plan.Profile.Secrets[name].FromClient() }))
	stderr, err := r.attempt(plan, lookup, talk)
	if (errors.Is(err, errExited) || errors.Is(err, errRefused)) && fill(plan.Profile.Env.Pass) {
		stderr, err = r.attempt(plan, lookup, talk)
	}
	if err == nil || !errors.Is(err, errTrial) {
		return err
	}
	for _, name := range slices.Concat(plan.Profile.Variables(), plan.Profile.Env.Pass) {
		if value := lookup.Get(name); len(value) > 3 {
			stderr = strings.ReplaceAll(stderr, value, "${"+name+"}")
		}
	}
	lines := slices.Collect(strings.Lines(stderr))
	for _, line := range lines[max(len(lines)-15, 0):] {
		r.Screen.Item(display.Dim, "  | ", strings.TrimRight(line, "\n"))
	}
	return err
}

var (
	errTrial    = errors.New("the trial start failed")
	errNoAnswer = fmt.Errorf("%w: the server gave no answer", errTrial)
	errRefused  = fmt.Errorf("%w: the server answered with an error", errTrial)
	errExited   = fmt.Errorf("%w, and exited", errNoAnswer)
)

// A trial is corral as the server's client.
type trial struct {
	relay    *relay.Relay
	ended    <-chan struct{}
	wait     time.Duration // for each answer
	deadline time.Time
	changed  atomic.Bool // the server has said that a list did
}

func (r Review) attempt(plan *approval.Plan, lookup approval.Lookup, talk func(*trial) error) (stderr string, err error) {
	watched := *plan
	watched.Profile.Log.Lookups = true // a start that fails on a stat must be explained too
	l, err := start(r.Dirs, &watched, nil, lookup, r.Place, r.filled)
	if err != nil {
		return "", err
	}
	var last tail
	diagnostics := newStderr(&last, l.masker)
	t := &trial{}
	t.relay = relay.New(io.Discard, l.process.Stdin, relay.Hooks{
		Message: t.serve, Noise: diagnostics.print, Dropped: l.dropped, Stuck: func() {},
	})
	var status int
	exited := background(func() { status = l.process.Wait() })
	t.ended = background(func() { t.relay.ReadServer(l.process.Stdout) })
	stderrDone := background(func() { diagnostics.copy(l.stderr()) })

	err = talk(t)
	t.relay.ReadClient(strings.NewReader(""))
	l.stop(100*time.Millisecond, unix.SIGTERM, exited, nil)
	<-t.ended
	<-stderrDone
	diagnostics.close()
	blocked := l.finish(status, "after a trial start")
	if errors.Is(err, errExited) {
		err = fmt.Errorf("%w with status %d", err, status)
	}
	if errors.Is(err, errTrial) {
		err = hint.For(err).
			Hint("%s", cmp.Or(blocked, "nothing was blocked; see that the command works without corral"))
	}
	return last.String(), err
}

// serve refuses whatever the server asks of us.
func (t *trial) serve(m *relay.Message) {
	switch {
	case m.Method == "ping" && m.IsRequest():
		t.relay.Forward(m.Result(relay.Object{}))
	case m.Method == "roots/list" && m.IsRequest():
		t.relay.Forward(m.Result(relay.Object{{Name: "roots", Value: []byte("[]")}}))
	case strings.HasSuffix(m.Method, "/list_changed") && !m.IsRequest():
		t.changed.Store(true)
	case m.IsRequest():
		t.relay.Forward(m.Error(-32601, "not during a trial start"))
	}
}

// ask sends a request, and waits for its result.
func (t *trial) ask(method string, body relay.Object) (relay.Object, error) {
	answers := make(chan *relay.Message, 1)
	t.relay.Do(func() { t.relay.Ask(relay.Server, method, body, func(m *relay.Message) { answers <- m }) })
	var answer *relay.Message
	select {
	case answer = <-answers:
	case <-time.After(min(t.wait, time.Until(t.deadline))):
		return nil, fmt.Errorf("%w to %s in %v", errNoAnswer, method, t.wait)
	case <-t.ended:
		if len(answers) == 0 {
			return nil, errExited
		}
		answer = <-answers
	}
	if answer.Failed {
		return nil, fmt.Errorf("%w: %s got %.20s", errRefused, method, answer.Body.Get("code"))
	}
	return answer.Body, nil
}

// A tail keeps the last whole lines that were written to it.
type tail struct {
	mu   sync.Mutex
	text string
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 8 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text += string(p); len(t.text) > kept {
		_, t.text, _ = strings.Cut(t.text[len(t.text)-kept:], "\n")
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text
}
