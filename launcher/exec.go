package launcher

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"corral/launcher/approval"
	"corral/launcher/display"
	"corral/launcher/store"
	"corral/sandbox/hint"
)

// Exec runs any command in the named server's sandbox, and returns its exit status.
func Exec(dirs store.Dirs, name string, command []string) (int, error) {
	signals := notify()
	changes, stopListening := listen(dirs, name)
	defer stopListening()
	plan, err := approval.Current(dirs, name)
	if err != nil {
		return NotStarted, err
	}
	l, err := start(dirs, plan, command, os.LookupEnv, approval.Here(), map[string]string{})
	if err != nil {
		return NotStarted, err
	}
	go func() {
		_, _ = io.Copy(l.process.Stdin, struct{ io.Reader }{os.Stdin}) // the command need not read it all
		_ = l.process.Stdin.Close()
	}()
	go func() {
		for range changes {
			l.followApproval()
		}
	}()
	var output sync.WaitGroup
	output.Go(func() { copyOutput(os.Stdout, l.process.Stdout) })
	output.Go(func() { copyOutput(os.Stderr, l.stderr()) })
	var status int
	exited := background(func() { status = l.process.Wait() })
	select {
	case <-exited:
	case received := <-signals:
		l.stop(0, received, exited, signals)
	}
	written := background(output.Wait)
	within(drainTime, written)
	news := l.News()
	l.finish(status, "")
	select {
	case <-written:
	case <-signals:
	}
	if news != "" {
		fmt.Fprintln(os.Stderr, news)
	}
	if why := l.haltedFor(); why != nil {
		return status, hint.Errorf("the command was stopped: %s", why).Hint("run it again")
	}
	return status, nil
}

// copyOutput passes bytes unchanged to a file or a pipe, and as text to a terminal.
func copyOutput(to *os.File, from io.ReadCloser) {
	defer from.Close()
	if term.IsTerminal(int(to.Fd())) {
		_, _ = io.Copy(&display.Writer{To: to}, from)
	} else {
		_, _ = io.Copy(to, from)
	}
}
