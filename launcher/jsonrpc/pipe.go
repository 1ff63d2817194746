package jsonrpc

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// A Pipe is the Outlet of a process: its stdin.
type Pipe struct {
	file *os.File // the non-blocking end of a pipe

	mu       sync.Mutex
	backlog  [][]byte
	accepted int64 // bytes in all
	written  int64
	closing  bool
}

// NewPipe takes over the writing end of a pipe.
func NewPipe(file *os.File) *Pipe { return &Pipe{file: file} }

// Send queues a line, unless more than a message's worth is waiting already.
// It returns how many bytes come before the line.
func (p *Pipe) Send(line []byte) (offset int64, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closing || p.accepted-p.written > MaxMessage {
		return 0, false
	}
	offset = p.accepted
	p.accepted += int64(len(line))
	if len(p.backlog) == 0 {
		control(p.file, func(fd int) {
			if n, err := unix.Write(fd, line); err == nil {
				p.written += int64(n)
				line = line[n:]
			}
		})
		if len(line) == 0 {
			return offset, true
		}
		go p.drain()
	}
	p.backlog = append(p.backlog, line)
	return offset, true
}

func (p *Pipe) drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.backlog) > 0 {
		// In pieces, so that Consumed sees a slow reader's progress.
		piece := p.backlog[0][:min(len(p.backlog[0]), 64<<10)]
		p.mu.Unlock()
		_, err := p.file.Write(piece)
		p.mu.Lock()
		if err != nil {
			p.backlog, p.closing = nil, true
			break
		}
		p.written += int64(len(piece))
		p.backlog[0] = p.backlog[0][len(piece):]
		if len(p.backlog[0]) == 0 {
			p.backlog[0] = nil // so that it can be freed
			p.backlog = p.backlog[1:]
		}
	}
	if p.closing {
		_ = p.file.Close()
	}
}

// Consumed returns how many bytes the server has read, or a little less.
func (p *Pipe) Consumed() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	unread := 0
	control(p.file, func(fd int) { unread, _ = unix.IoctlGetInt(fd, unix.TIOCINQ) })
	return p.written - int64(unread)
}

// CloseInput ends the server's input once the backlog is written.
func (p *Pipe) CloseInput() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closing = true
	if len(p.backlog) == 0 {
		_ = p.file.Close()
	}
}

// control calls f with the file's descriptor, unless it is closed.
func control(file *os.File, f func(fd int)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { f(int(fd)) })
	}
}
