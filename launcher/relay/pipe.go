package relay

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// widen lets a long line cross a pipe in a few turns instead of dozens. It lasts
// a second, since all of a user's pipes share one quota. A socket is left as it is.
func widen(pipe *os.File) {
	resize := func(size int) {
		control(pipe, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, size) })
	}
	resize(1 << 20)
	time.AfterFunc(time.Second, func() { resize(pieceSize) })
}

// control calls f with the file's descriptor, unless it is closed.
func control(file *os.File, f func(fd int)) {
	if conn, err := file.SyscallConn(); err == nil {
		_ = conn.Control(func(fd uintptr) { f(int(fd)) })
	}
}
