package relay

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// An outbox writes to the server's stdin without ever blocking its caller, so
// that a server that does not read cannot stop the relay.
type outbox struct {
	file *os.File // the non-blocking end of a pipe

	mu       sync.Mutex
	backlog  [][]byte
	accepted int64 // bytes in all
	written  int64
	closing  bool
}

// put queues a line, unless more than a message's worth is waiting already.
// It returns how many bytes come before the line.
func (o *outbox) put(line []byte) (offset int64, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closing || o.accepted-o.written > MaxMessage {
		return 0, false
	}
	offset = o.accepted
	o.accepted += int64(len(line))
	if len(o.backlog) == 0 {
		control(o.file, func(fd int) {
			if n, err := unix.Write(fd, line); err == nil {
				o.written += int64(n)
				line = line[n:]
			}
		})
		if len(line) == 0 {
			return offset, true
		}
		go o.drain()
	}
	o.backlog = append(o.backlog, line)
	return offset, true
}

func (o *outbox) drain() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.backlog) > 0 {
		// In pieces, so that consumed sees a slow reader's progress.
		piece := o.backlog[0][:min(len(o.backlog[0]), 64<<10)]
		o.mu.Unlock()
		_, err := o.file.Write(piece)
		o.mu.Lock()
		if err != nil {
			o.backlog, o.closing = nil, true
			break
		}
		o.written += int64(len(piece))
		if o.backlog[0] = o.backlog[0][len(piece):]; len(o.backlog[0]) == 0 {
			o.backlog[0], o.backlog = nil, o.backlog[1:]
		}
	}
	if o.closing {
		_ = o.file.Close()
	}
}

// consumed returns how many bytes the server has read, or a little less.
func (o *outbox) consumed() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	unread := 0
	control(o.file, func(fd int) { unread, _ = unix.IoctlGetInt(fd, unix.TIOCINQ) })
	return o.written - int64(unread)
}

// close ends the server's input once the backlog is written.
func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closing = true; len(o.backlog) == 0 {
		_ = o.file.Close()
	}
}
