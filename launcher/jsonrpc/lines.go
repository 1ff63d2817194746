package jsonrpc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

const (
	// MaxMessage is the most bytes that one line may have.
	MaxMessage = 64 << 20
	maxLine    = MaxMessage + len("\r\n")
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

// A LineFunc takes one line, which is its to keep. A line comes with an error if it is not whole.
type LineFunc func(line []byte, err error)

// readLines calls each with every line, until r ends.
func readLines(r io.Reader, each LineFunc) {
	reader := bufio.NewReaderSize(r, pieceSize)
	for {
		line, size, err := readLine(reader)
		stalled := errors.Is(err, os.ErrDeadlineExceeded)
		switch {
		case size > maxLine:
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
	}
}

// readLine returns a line and its full size. Of one that is too long, only the two ends are kept.
func readLine(reader *bufio.Reader) (line []byte, size int, err error) {
	var pieces [][]byte
	for {
		piece, err := reader.ReadSlice('\n')
		size += len(piece)
		if size > maxLine {
			last := pieces[len(pieces)-1]
			pieces = [][]byte{pieces[0][:edge], last[len(last)-edge:]}
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(pieces, piece), nil), size, err
		}
		pieces = append(pieces, bytes.Clone(piece))
	}
}

// ReadPipe calls each with every line of a process's stdout, until that ends.
func ReadPipe(file *os.File, each LineFunc) { readLines(&impatient{file: file}, each) }

// impatient reads a pipe, and times out only in the middle of a line.
type impatient struct {
	file    *os.File
	midLine bool
}

func (r *impatient) Read(p []byte) (int, error) {
	var deadline time.Time
	if r.midLine {
		deadline = time.Now().Add(stallTime)
	}
	if err := r.file.SetReadDeadline(deadline); err != nil {
		return 0, err
	}
	n, err := r.file.Read(p)
	r.midLine = n > 0 && p[n-1] != '\n'
	return n, err
}
