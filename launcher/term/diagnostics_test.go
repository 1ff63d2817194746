package term

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func marked(line []byte) string { return "| " + Text(string(line)) }

func TestDiagnosticsKeepTheirOrderAndCutLongLines(t *testing.T) {
	var out strings.Builder
	d := NewDiagnostics(&out)
	long := strings.Repeat("x", maxDiagnostic)
	d.Say("corral: a\x1b\nhint: b")
	d.Copy(strings.NewReader("one\r\n"+long+long+"rest\nunfinished"), marked)
	d.Print([]byte(long+"rest"), marked)
	d.Flush()
	want := "corral: a<U+001B>\nhint: b\n| one\n| LONG\n| unfinished\n| LONG\n"
	if got := strings.ReplaceAll(out.String(), long, "LONG"); got != want {
		t.Errorf("got %.200q", got)
	}
}

// A stalledWriter takes nothing until resume is closed.
type stalledWriter struct {
	resume chan struct{}
	text   strings.Builder
}

func (w *stalledWriter) Write(p []byte) (int, error) {
	<-w.resume
	return w.text.Write(p)
}

func TestAStalledReaderHoldsNobodyUpAndIsToldWhatItLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lines = 4000
		out := &stalledWriter{resume: make(chan struct{})}
		d := NewDiagnostics(out)
		d.Copy(strings.NewReader(strings.Repeat(strings.Repeat("x", 1000)+"\n", lines)), marked)
		close(out.resume)
		d.Flush()
		shown := strings.Count(out.text.String(), "| x")
		notice := fmt.Sprintf("corral: left out %d lines of the server's stderr\n", lines-shown)
		if shown == 0 || !strings.HasSuffix(out.text.String(), notice) {
			t.Errorf("%d lines are shown, and no count of the others", shown)
		}
	})
}

// A slowWriter takes a tenth of a second for each write.
type slowWriter struct{ lines int }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(time.Second / 10)
	w.lines += bytes.Count(p, []byte("| x"))
	return len(p), nil
}

func TestASlowReaderLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lines = 4000
		out := &slowWriter{}
		d := NewDiagnostics(out)
		d.Copy(strings.NewReader(strings.Repeat(strings.Repeat("x", 1000)+"\n", lines)), marked)
		d.Flush()
		if out.lines != lines {
			t.Errorf("got %d lines", out.lines)
		}
	})
}
