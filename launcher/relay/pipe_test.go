package relay

import (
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
		widen(w)
		wide, _ := unix.FcntlInt(r.Fd(), unix.F_GETPIPE_SZ, 0)
		time.Sleep(2 * time.Second)
		if later, _ := unix.FcntlInt(r.Fd(), unix.F_GETPIPE_SZ, 0); wide != 1<<20 || later != 64<<10 {
			t.Errorf("the pipe held %d bytes, then %d", wide, later)
		}
	})
}
