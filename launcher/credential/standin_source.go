package credential

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"corral/launcher/access"
	"corral/launcher/host"
	"corral/launcher/term"
)

const (
	shortest = 8 // a shorter value would turn up in responses by chance
	longest  = 16 << 10
	// commandTime lets the user unlock a password manager.
	commandTime = 2 * time.Minute
)

// Clean returns a value without what an editor puts around it, or says why it cannot be a secret.
func Clean(text string) (string, error) {
	value := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	switch {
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
	}
	return value, nil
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
func FromCommand(machine host.Host, command, path []string) (string, error) {
	out, err := machine.Run(host.Program{
		Words: command,
		Path:  slices.Concat(path, []string{"/usr/local/bin", "/usr/bin", "/bin"}),
		// Not the client's directory, in which a server may have planted a module or a config.
		Dir:     "/",
		Timeout: commandTime,
		// The entry and its envFile set corral's variables for the server's sake, not for this command's.
		Bare: true,
		Env:  slices.DeleteFunc(os.Environ(), loadsCode),
	})
	line, _, _ := strings.Cut(string(out.Stdout), "\n")
	if err == nil {
		return line, nil
	}
	said := strings.TrimSpace(string(out.Stderr))
	echoesValue := len(line) >= shortest && strings.Contains(said, strings.TrimSpace(line))
	if said == "" || echoesValue {
		return "", fmt.Errorf("its command failed (%w)", err)
	}
	return "", fmt.Errorf("its command failed (%w): %.500s", err, term.Text(Hide(said)))
}

func loadsCode(setting string) bool {
	variable, _, _ := strings.Cut(setting, "=")
	return access.LoadsCode(variable)
}
