package observe

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestFinishAccountsForEveryCheck(t *testing.T) {
	for each, want := range map[time.Duration][]string{
		time.Millisecond:       nil,
		150 * time.Millisecond: {"its last calls (128)"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got []string
			b := newBacklog(func(d Denial) { got = append(got, d.Target) })
			for range 1000 {
				b.later(func() { time.Sleep(each) })
			}
			b.Flush()
			b.Finish()
			if !slices.Equal(got, want) {
				t.Errorf("with checks of %v: reported %q, want %q", each, got, want)
			}
			b.stop()
		})
	}
}
