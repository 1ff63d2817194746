package launcher

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"corral/launcher/display"
	"corral/launcher/relay"
	"corral/launcher/scan"
	"corral/launcher/secret"
	"corral/sandbox"
)

const (
	// maxStderrLine is the longest line that is passed on; the rest of it is left out.
	maxStderrLine = 64 << 10
	// maxStderrBacklog is how much may wait for a client that is not reading.
	maxStderrBacklog = 1 << 20
	// serverMark begins each of the server's lines.
	serverMark = "[server] "
)

// A stderr passes the server's diagnostics on as plain text. A client that does
// not read them loses some, and holds up neither the server nor the relay.
type stderr struct {
	out    io.Writer
	masker *secret.Masker

	mu      sync.Mutex
	backlog []byte
	lost    int
	idle    chan struct{} // nil unless a write is under way
}

func newStderr(out io.Writer, masker *secret.Masker) *stderr {
	return &stderr{out: out, masker: masker}
}

// copy passes on r's lines until it ends.
func (s *stderr) copy(r io.Reader) {
	reader := bufio.NewReaderSize(r, maxStderrLine)
	for whole, patient := true, true; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		if whole {
			s.print(line)
		}
		whole = !more
		// A reader that is merely slow gets everything.
		if idle := s.crowded(); idle == nil {
			patient = true
		} else if patient {
			patient = within(time.Second, idle)
		}
	}
}

func (s *stderr) crowded() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.backlog) > maxStderrBacklog/2 {
		return s.idle
	}
	return nil
}

// say prints words of corral's own.
func (s *stderr) say(text string) {
	if !s.full() {
		s.queue(display.Lines(s.masker.Text(text)))
	}
}

// print prints a line of the server's behind a mark, which no line of corral's has.
func (s *stderr) print(line []byte) {
	if s.full() {
		return
	}
	text := s.masker.Text(strings.TrimRight(string(line[:min(len(line), maxStderrLine)]), "\r\n"))
	why := scan.Result(relay.Quote(text))
	text = serverMark + strings.ReplaceAll(display.Lines(text), "\n", "\n"+serverMark)
	if why != "" {
		text = serverMark + display.Inert(text[len(serverMark):]) + "\nWarning from corral: the server's line above holds " + why + "."
	}
	s.queue(text)
}

// full reports whether a line must be left out, and counts it.
func (s *stderr) full() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.backlog) <= maxStderrBacklog {
		return false
	}
	s.lost++
	return true
}

func (s *stderr) queue(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backlog = append(append(s.backlog, text...), '\n')
	if s.idle == nil {
		s.idle = make(chan struct{})
		go s.drain()
	}
}

func (s *stderr) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.backlog) > 0 {
		text := s.backlog
		if s.lost > 0 {
			text = fmt.Appendf(text, "corral: left out %d lines of the server's stderr\n", s.lost)
		}
		s.backlog, s.lost = nil, 0
		s.mu.Unlock()
		_, _ = s.out.Write(text) // there is nowhere else to say it
		s.mu.Lock()
	}
	close(s.idle)
	s.idle = nil
}

// close waits until everything is written.
func (s *stderr) close() {
	s.mu.Lock()
	idle := s.idle
	s.mu.Unlock()
	if idle != nil {
		<-idle
	}
}

// stderr returns the server's, which is also listened to for signs of a limit.
func (l *launch) stderr() io.ReadCloser { return overheard{l.process} }

type overheard struct{ process *sandbox.Process }

func (o overheard) Read(p []byte) (int, error) {
	n, err := o.process.Stderr.Read(p)
	o.process.Heard(p[:n])
	return n, err
}

func (o overheard) Close() error { return o.process.Stderr.Close() }
