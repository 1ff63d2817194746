package review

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

	"corral/launcher/await"
	"corral/launcher/jsonrpc"
	"corral/launcher/local"
	"corral/launcher/plan"
	"corral/launcher/term"
	"corral/sandbox/hint"
)

const (
	// trialTime is how long a trial start waits for each answer.
	trialTime = 30 * time.Second
)

// Fill asks for a value that a trial start needs. Nothing keeps it.
func (r Review) Fill(what string) string {
	if value := r.Screen.Secret(what + ", for the trial start only (Enter for a dummy)"); value != "" {
		return value
	}
	return local.Dummy
}

// withServer runs talk against a trial start. Secrets and variables of the command
// must have a value; those that are only passed are asked for if it fails without.
// A further start of a server that has answered asks and prints nothing.
func (r Review) withServer(resolved *plan.Plan, further bool, talk func(*trial) error) error {
	lookup := r.Lookup.Over(r.filled)
	if further {
		_, err := r.attempt(resolved, lookup, talk)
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
	fill(slices.DeleteFunc(slices.Concat(resolved.Profile.Variables(), resolved.Profile.SecretNames()), func(name string) bool { return !resolved.Profile.Secrets[name].FromClient() }))
	stderr, err := r.attempt(resolved, lookup, talk)
	if (errors.Is(err, errExited) || errors.Is(err, errRefused)) && fill(resolved.Profile.Env.Pass) {
		stderr, err = r.attempt(resolved, lookup, talk)
	}
	if err == nil || !errors.Is(err, errTrial) {
		return err
	}
	for _, name := range slices.Concat(resolved.Profile.Variables(), resolved.Profile.Env.Pass) {
		if value := lookup.Get(name); len(value) > 3 {
			stderr = strings.ReplaceAll(stderr, value, "${"+name+"}")
		}
	}
	lines := slices.Collect(strings.Lines(stderr))
	for _, line := range lines[max(len(lines)-15, 0):] {
		r.Screen.Item(term.Dim, "  | ", strings.TrimRight(line, "\n"))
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
	relay    *jsonrpc.Relay
	ended    <-chan struct{}
	wait     time.Duration // for each answer
	deadline time.Time
	changed  atomic.Bool // the server has said that a list did
}

func (r Review) attempt(resolved *plan.Plan, lookup plan.Lookup, talk func(*trial) error) (stderr string, err error) {
	watched := *resolved
	watched.Profile.Log.Lookups = true // a start that fails on a stat must be explained too
	log := local.OpenLog(r.Dirs, resolved.Name)
	defer log.Close()
	server, err := local.Launch{Dirs: r.Dirs, Plan: &watched, Lookup: lookup, Place: r.Place, Log: log, Secrets: r.filled}.Start()
	if err != nil {
		return "", err
	}
	var last tail
	diagnostics := term.NewDiagnostics(&last)
	t := &trial{}
	t.relay = jsonrpc.New(io.Discard, jsonrpc.Hooks{
		Message: t.serve,
		Noise:   func(line []byte) { diagnostics.Print(line, server.Quote) },
		Dropped: local.LogDropped(log),
		Stuck:   func() {},
	})
	t.relay.Attach(server)
	var drained <-chan struct{}
	t.ended, drained = server.Receive(t.relay.FromServer, diagnostics)

	err = talk(t)
	server.CloseInput()
	if !await.Within(100*time.Millisecond, server.Exited()) {
		server.Stop(unix.SIGTERM)
	}
	<-drained
	diagnostics.Flush()
	status, blocked := server.Finish("after a trial start")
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
func (t *trial) serve(m *jsonrpc.Message) {
	switch {
	case m.Method == "ping" && m.IsRequest():
		t.relay.Forward(m.Result(jsonrpc.Object{}))
	case m.Method == "roots/list" && m.IsRequest():
		t.relay.Forward(m.Result(jsonrpc.Object{{Name: "roots", Value: []byte("[]")}}))
	case strings.HasSuffix(m.Method, "/list_changed") && !m.IsRequest():
		t.changed.Store(true)
	case m.IsRequest():
		t.relay.Forward(m.Error(-32601, "not during a trial start"))
	}
}

// ask sends a request, and waits for its result.
func (t *trial) ask(method string, body jsonrpc.Object) (jsonrpc.Object, error) {
	answers := make(chan *jsonrpc.Message, 1)
	t.relay.Do(func() { t.relay.Ask(jsonrpc.Server, method, body, func(m *jsonrpc.Message) { answers <- m }) })
	var answer *jsonrpc.Message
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
