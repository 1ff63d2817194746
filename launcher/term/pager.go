package term

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	xterm "golang.org/x/term"
)

// ErrInterrupted is Ctrl-C in the pager.
var ErrInterrupted = errors.New("interrupted")

const (
	ctrlC     = 3
	eraseLine = "\r\x1b[K"
)

// Page prints what was kept aside, and on a terminal waits after each screenful. No key leaves a line
// out, so all of it is in the scrollback when a question follows. It is built in since $PAGER would run unconfined.
func (s *Screen) Page(a *Aside) error {
	lines := slices.Collect(strings.Lines(a.text.String()))
	step := len(lines)
	if s.canPage() {
		step = s.rows - 1
	}
	for shown := 0; ; {
		next := min(shown+step, len(lines))
		_, _ = io.WriteString(s.out, strings.Join(lines[shown:next], "")) // there is nowhere else to say it
		shown = next
		if shown == len(lines) {
			return nil
		}
		var err error
		step, err = s.more(shown, len(lines))
		if err != nil {
			return err
		}
	}
}

func (s *Screen) canPage() bool { return !s.Yes && s.answers != nil && s.rows > 1 }

// more waits for a key, and returns how many lines it asks for.
func (s *Screen) more(shown, total int) (int, error) {
	before, err := xterm.MakeRaw(s.in)
	if err != nil {
		return 0, err
	}
	defer func() { _ = xterm.Restore(s.in, before) }() // it fails only if the terminal has gone
	prompt := fmt.Sprintf("-- %d%%: Space for a page, Enter for a line, q for the rest --", 100*shown/total)
	fmt.Fprint(s.out, prompt[:min(len(prompt), s.columns-1)])
	defer fmt.Fprint(s.out, eraseLine)
	for {
		key, err := s.answers.ReadByte()
		switch {
		case err != nil, key == ctrlC:
			return 0, ErrInterrupted
		case key == ' ':
			return s.rows - 1, nil
		case key == '\r', key == '\n':
			return 1, nil
		case key == 'q':
			return total, nil
		}
	}
}
