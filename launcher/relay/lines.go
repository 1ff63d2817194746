package relay

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// MaxMessage is the most bytes that one line may have.
	MaxMessage = 64 << 20
	// stallTime is how long the server may pause in the middle of a line.
	stallTime = 10 * time.Second
	// edge is how much of each end of an over-long line is kept, to find its id.
	edge      = 4096
	pieceSize = 64 << 10
)

var (
	errTooLong = fmt.Errorf("it is longer than the limit of %d MiB", MaxMessage>>20)
	errCutOff  = errors.New("it stops in the middle of a line")
)

// spare holds pieces of long lines: fresh memory costs more than the copy.
var spare = sync.Pool{New: func() any { return new([pieceSize]byte) }}

// readLines calls each with every line, which is each's to keep, until r ends.
// A line comes with an error if it is not whole.
func readLines(r io.Reader, each func(line []byte, err error)) {
	reader := bufio.NewReaderSize(r, pieceSize)
	var pieces [][]byte
	size := 0
	for {
		piece, err := reader.ReadSlice('\n')
		if size += len(piece); size > MaxMessage+len("\r\n") {
			last := pieces[len(pieces)-1]
			pieces = [][]byte{pieces[0][:edge], last[len(last)-edge:]}
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			pieces = append(pieces, append(spare.Get().(*[pieceSize]byte)[:0], piece...))
			continue
		}
		line := bytes.Join(append(pieces, piece), nil)
		for _, p := range pieces {
			if len(p) == pieceSize {
				spare.Put((*[pieceSize]byte)(p))
			}
		}
		stalled := errors.Is(err, os.ErrDeadlineExceeded)
		switch {
		case size > MaxMessage+len("\r\n"):
			each(line, errTooLong)
		case err == nil:
			each(line, nil)
		case size > 0 && stalled:
			each(line, errCutOff)
		case size > 0:
			each(append(line, '\n'), nil) // the last line may lack its end
		}
		if err != nil && !stalled {
			return
		}
		pieces, size = nil, 0
	}
}

// impatient reads a blocking pipe, and times out only in the middle of a line.
// A blocking read wakes one thread, where Go's poller wakes two.
type impatient struct {
	pipe
	midLine bool
}

func (r *impatient) Read(p []byte) (int, error) {
	first := !r.midLine
	for r.midLine {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(r.file.Fd()), Events: unix.POLLIN}}, int(stallTime.Milliseconds()))
		if r.midLine = errors.Is(err, unix.EINTR); ready == 0 {
			return 0, os.ErrDeadlineExceeded
		}
	}
	n, err := r.file.Read(p)
	if r.midLine = n > 0 && p[n-1] != '\n'; r.midLine && first && n > pieceSize/2 {
		r.widen()
	}
	return n, err
}
