package relay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	// MaxMessage is the most bytes that one line may have.
	MaxMessage = 64 << 20
	// stallTime is how long the server may pause in the middle of a line.
	stallTime = 10 * time.Second
	// edge is how much of each end of an over-long line is kept, to find its id.
	edge = 4096
)

var (
	errTooLong = fmt.Errorf("it is longer than the limit of %d MiB", MaxMessage>>20)
	errCutOff  = errors.New("it stops in the middle of a line")
)

// readLines calls each with every line, which is each's to keep, until r ends.
// A line comes with an error if it is not whole.
func readLines(r io.Reader, each func(line []byte, err error)) {
	reader := bufio.NewReaderSize(r, 64<<10)
	var pieces [][]byte
	size := 0
	for {
		piece, err := reader.ReadSlice('\n')
		if size += len(piece); size > MaxMessage+len("\r\n") {
			last := pieces[len(pieces)-1]
			pieces = [][]byte{pieces[0][:edge], last[len(last)-edge:]}
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			pieces = append(pieces, append([]byte(nil), piece...))
			continue
		}
		line := make([]byte, 0, min(size, len(pieces)*reader.Size()+len(piece))+1)
		for _, p := range append(pieces, piece) {
			line = append(line, p...)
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

// impatient is a reader that times out only in the middle of a line.
type impatient struct {
	file          *os.File
	midLine, wary bool
}

func (r *impatient) Read(p []byte) (int, error) {
	if r.midLine {
		_ = r.file.SetReadDeadline(time.Now().Add(stallTime)) // pipes have deadlines
	} else if r.wary {
		_ = r.file.SetReadDeadline(time.Time{})
	}
	n, err := r.file.Read(p)
	r.wary, r.midLine = r.midLine, n > 0 && p[n-1] != '\n'
	return n, err
}
