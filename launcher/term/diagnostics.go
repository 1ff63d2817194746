package term

import (
	"bufio"
	"fmt"
	"io"
	"sync"
	"time"

	"corral/launcher/await"
)

const (
	// maxDiagnostic is the longest line that is passed on; the rest of it is left out.
	maxDiagnostic = 64 << 10
	// maxBacklog is how much may wait for a reader that is not reading.
	maxBacklog = 1 << 20
)

// Diagnostics are a stderr that holds nobody up. A reader that does not read loses some lines.
type Diagnostics struct {
	out io.Writer

	mu      sync.Mutex
	backlog []byte
	lost    int
	idle    chan struct{} // nil unless a write is under way
}

// NewDiagnostics writes to out.
func NewDiagnostics(out io.Writer) *Diagnostics { return &Diagnostics{out: out} }

// Say prints words of corral's own.
func (d *Diagnostics) Say(text string) {
	if !d.full() {
		d.queue(Lines(text))
	}
}

// Print prints a line of a server's, as quote has made it safe to show.
func (d *Diagnostics) Print(line []byte, quote func(line []byte) string) {
	if !d.full() {
		d.queue(quote(line[:min(len(line), maxDiagnostic)]))
	}
}

// Copy prints r's lines until it ends.
func (d *Diagnostics) Copy(r io.Reader, quote func(line []byte) string) {
	reader := bufio.NewReaderSize(r, maxDiagnostic)
	atStart := true // of a line: the further pieces of a long one are left out
	patient := true // until a wait for the reader has been in vain
	for {
		line, continues, err := reader.ReadLine()
		if err != nil {
			return
		}
		if atStart {
			d.Print(line, quote)
		}
		atStart = !continues
		// A reader that is merely slow gets everything.
		if idle := d.crowded(); idle == nil {
			patient = true
		} else if patient {
			patient = await.Within(time.Second, idle)
		}
	}
}

// crowded returns, if the backlog is filling up, a channel that closes when it is written.
func (d *Diagnostics) crowded() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.backlog) > maxBacklog/2 {
		return d.idle
	}
	return nil
}

// full reports whether a line must be left out, and counts it.
func (d *Diagnostics) full() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.backlog) <= maxBacklog {
		return false
	}
	d.lost++
	return true
}

func (d *Diagnostics) queue(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.backlog = append(d.backlog, text+"\n"...)
	if d.idle == nil {
		d.idle = make(chan struct{})
		go d.drain()
	}
}

// drain writes until the backlog is empty. It lets go of the lock for each write, which may block for good.
func (d *Diagnostics) drain() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.backlog) > 0 {
		text := d.backlog
		if d.lost > 0 {
			text = fmt.Appendf(text, "corral: left out %d lines of the server's stderr\n", d.lost)
		}
		d.backlog = nil
		d.lost = 0
		d.mu.Unlock()
		_, _ = d.out.Write(text) // there is nowhere else to say it
		d.mu.Lock()
	}
	close(d.idle)
	d.idle = nil
}

// Flush waits until everything is written.
func (d *Diagnostics) Flush() {
	d.mu.Lock()
	idle := d.idle
	d.mu.Unlock()
	if idle != nil {
		<-idle
	}
}
