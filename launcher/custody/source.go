package custody

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
	"unicode"

	"corral/launcher/display"
	"corral/launcher/secret"
)

const (
	shortest = 8 // a shorter value would turn up in responses by chance
	longest  = 16 << 10
	// commandTime lets the user unlock a password manager.
	commandTime = 2 * time.Minute
)

// Clean returns a value without what an editor puts around it, or says why it cannot be a secret.
func Clean(text string) (string, error) {
	switch value := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")); {
	case value == "":
		return "", errors.New("it is empty")
	case len(text) > longest:
		return "", fmt.Errorf("it is longer than %d KiB", longest>>10)
	case strings.Contains(value, "\x00"):
		return "", errors.New("it holds a NUL, as a file in UTF-16 does")
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", errors.New("it has more than one line, or a control character")
	case len(value) < shortest:
		return "", fmt.Errorf("it is shorter than %d characters", shortest)
	default:
		return value, nil
	}
}

// FromFile reads a secret's file.
func FromFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, longest+1))
	return string(text), err
}

// FromCommand returns the first line that a command prints, with path first on its PATH.
func FromCommand(command, path []string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandTime)
	defer cancel()
	var stdout, stderr head
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	// Not the client's directory, in which a server may have planted a module or a config.
	cmd.Dir, cmd.Stdout, cmd.Stderr = "/", &stdout, &stderr
	cmd.Env = append(os.Environ(), "PATH="+strings.Join(append(path, "/usr/local/bin:/usr/bin:/bin"), ":"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.WaitDelay = 100 * time.Millisecond // it may have left an agent running
	err := cmd.Run()
	line, _, _ := strings.Cut(string(stdout), "\n")
	switch said := strings.TrimSpace(string(stderr)); {
	case ctx.Err() != nil:
		return "", fmt.Errorf("its command gave no answer in %v", commandTime)
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return line, nil
	case len(line) >= shortest && strings.Contains(said, strings.TrimSpace(line)), said == "":
		return "", fmt.Errorf("its command failed (%w)", err)
	default:
		return "", fmt.Errorf("its command failed (%w): %.500s", err, display.Text(secret.Hide(said)))
	}
}

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), longest+1-len(*h))]...)
	return len(p), nil
}
