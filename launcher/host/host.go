// Package host is the only code that runs a program unconfined: the user's own
// git, package manager, version manager or password manager. It runs nothing
// that a server could have changed.
//
// It judges the program and its PATH. It does not know what else the program
// reads, so a caller keeps it away from a project's folder and settings.
package host

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"corral/launcher/access"
	"corral/sandbox"
	"corral/sandbox/hint"
)

const (
	usualTimeout = 30 * time.Second
	maxOutput    = 32 << 20
	// agentDelay is how long output is awaited after the exit: the program may have left an agent running.
	agentDelay = 100 * time.Millisecond
)

// A Host is this machine, outside every sandbox.
type Host struct {
	Home    string
	Writers access.Writers
}

// A Program is one run of one of the user's own tools.
type Program struct {
	Words   []string      // the first is an absolute path, or a name to find on Path
	Path    []string      // its PATH; by default corral's own
	Dir     string        // by default the home
	Env     []string      // on top of corral's own variables
	Bare    bool          // it gets only Env, HOME, PWD and PATH
	Timeout time.Duration // by default half a minute
}

// Output is what a program printed.
type Output struct{ Stdout, Stderr []byte }

// Changer names a server that can change a path, or a link on the way to it, or returns "".
func (h Host) Changer(path string) string {
	real, links, _ := sandbox.Trace(path) // what is absent could be created
	who := h.Writers.Who(real)
	for _, link := range links {
		who = cmp.Or(who, h.Writers.Who(link.Path))
	}
	return who
}

// Trust refuses a program that a server could have changed.
func (h Host) Trust(program string) error {
	who := h.Changer(program)
	if who == "" {
		return nil
	}
	return hint.Errorf("corral would run %q outside the sandbox, and it lies where %s may have changed it", program, who).
		Hint("use one that is installed elsewhere")
}

// Run runs a program to its end, with no input.
func (h Host) Run(p Program) (Output, error) {
	path := h.trustedPath(p.Path)
	program, err := h.locate(p.Words[0], path)
	if err != nil {
		return Output{}, err
	}

	timeout := cmp.Or(p.Timeout, usualTimeout)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	var stdout, stderr head
	cmd := exec.CommandContext(ctx, program, p.Words[1:]...)
	cmd.Dir = cmp.Or(p.Dir, h.Home)
	if !p.Bare {
		cmd.Env = os.Environ()
	}
	cmd.Env = slices.Concat(cmd.Env, p.Env, []string{"HOME=" + h.Home, "PWD=" + cmd.Dir, "PATH=" + strings.Join(path, ":")})
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.WaitDelay = agentDelay

	err = cmd.Run()
	switch {
	case ctx.Err() != nil:
		err = fmt.Errorf("no answer in %v", timeout)
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil
	}
	return Output{Stdout: stdout.kept.Bytes(), Stderr: stderr.kept.Bytes()}, err
}

// trustedPath leaves out the folders in which a server could plant an
// interpreter or a helper for the program to find.
func (h Host) trustedPath(path []string) []string {
	if path == nil {
		path = filepath.SplitList(os.Getenv("PATH"))
	}
	return slices.DeleteFunc(slices.Clone(path), func(dir string) bool {
		return !filepath.IsAbs(dir) || h.Changer(dir) != ""
	})
}

func (h Host) locate(name string, path []string) (string, error) {
	if filepath.IsAbs(name) {
		return name, h.Trust(name)
	}
	for _, dir := range path {
		program, err := exec.LookPath(filepath.Join(dir, name))
		if err == nil && h.Trust(program) == nil {
			return program, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// A head keeps the start of what is written to it.
type head struct{ kept bytes.Buffer }

func (h *head) Write(p []byte) (int, error) {
	room := maxOutput - h.kept.Len()
	h.kept.Write(p[:min(len(p), room)])
	return len(p), nil
}
