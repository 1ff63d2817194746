package relay

import (
	"errors"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const wideSize = 1 << 20 // the most that a user may ask for, by default

// A pipe can be widened for a while. A socket, or a nil file, is left as it is.
type pipe struct {
	file *os.File
	wide atomic.Bool
}

// widen lets a long line cross in a few turns instead of dozens. It lasts a
// second, or until the line is read, since all of a user's pipes share one quota.
func (p *pipe) widen() {
	size, err := p.fcntl(unix.F_GETPIPE_SZ, 0)
	if err == nil && size < wideSize && !p.wide.Swap(true) {
		_, _ = p.fcntl(unix.F_SETPIPE_SZ, wideSize) // past the quota it is only slower
		p.restore(size)
	}
}

func (p *pipe) restore(size int) {
	time.AfterFunc(time.Second, func() {
		if _, err := p.fcntl(unix.F_SETPIPE_SZ, size); errors.Is(err, unix.EBUSY) {
			p.restore(size)
		} else {
			p.wide.Store(false)
		}
	})
}

func (p *pipe) fcntl(command, arg int) (n int, err error) {
	err = os.ErrClosed
	control(p.file, func(fd int) { n, err = unix.FcntlInt(uintptr(fd), command, arg) })
	return n, err
}

// control calls f with the file's descriptor, unless it is closed.
func control(file *os.File, f func(fd int)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { f(int(fd)) })
	}
}
