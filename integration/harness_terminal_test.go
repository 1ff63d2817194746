package integration

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A terminal is a shell command running on a pseudo-terminal, 200 columns wide.
type terminal struct {
	t      testing.TB
	master *os.File
	unread string
}

func (u *user) terminal(command string) *terminal {
	u.t.Helper()
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	noError(u.t, err)
	noError(u.t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	noError(u.t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 50, Col: 200}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	noError(u.t, err)
	slave, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	noError(u.t, err)
	defer slave.Close()
	cmd := u.command("sh", "-c", command)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	noError(u.t, cmd.Start())
	term := &terminal{t: u.t, master: os.NewFile(uintptr(fd), "terminal")}
	u.t.Cleanup(func() {
		term.master.Close()
		waitFor(cmd)
	})
	return term
}

func (t *terminal) fill() error {
	buffer := make([]byte, 4096)
	noError(t.t, t.master.SetReadDeadline(time.Now().Add(patience)))
	n, err := t.master.Read(buffer)
	t.unread += string(buffer[:n])
	return err
}

// answer waits for a question, types a line, and returns what was shown up to the question.
func (t *terminal) answer(line string) string {
	t.t.Helper()
	return t.after("[y/N] ", line)
}

// after waits for a prompt, types a line, and returns what was shown before.
func (t *terminal) after(prompt, line string) (shown string) {
	t.t.Helper()
	for !strings.Contains(t.unread, prompt) {
		if err := t.fill(); err != nil {
			t.t.Fatalf("waiting for %q: %v, after:\n%s", prompt, err, t.unread)
		}
	}
	shown, t.unread, _ = strings.Cut(t.unread, prompt)
	_, err := t.master.WriteString(line + "\n")
	noError(t.t, err)
	return shown
}

// rest returns what is shown until the command ends.
func (t *terminal) rest() string {
	t.t.Helper()
	for {
		if err := t.fill(); os.IsTimeout(err) {
			t.t.Fatalf("still running, after:\n%s", t.unread)
		} else if err != nil {
			return t.unread
		}
	}
}
