package relay

import (
	"io"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"
)

func TestAWidePipeGivesItsQuotaBack(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	synctest.Test(t, func(t *testing.T) {
		p, line := pipe{file: w}, make([]byte, 512<<10)
		after := func(what string, err error, want int) {
			time.Sleep(3 * time.Second)
			if size, _ := p.fcntl(unix.F_GETPIPE_SZ, 0); err != nil || size != want {
				t.Errorf("%s: the pipe holds %d bytes, want %d (%v)", what, size, want, err)
			}
		}
		_, err := p.fcntl(unix.F_SETPIPE_SZ, 128<<10)
		after("the client's own size", err, 128<<10)
		p.widen()
		p.widen()
		_, err = w.Write(line)
		after("unread", err, 1<<20)
		_, err = io.ReadFull(r, line)
		after("read", err, 128<<10)
	})
}
