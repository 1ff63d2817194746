package install

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"corral/sandbox"
	"corral/sandbox/hint"
)

const (
	stepTimeout = 30 * time.Minute // enough to compile a large native module
	maxOutput   = 4 << 10          // of a failed step, shown
)

// A step is one command, in a sandbox of its own.
type step struct {
	doing    string // "" for a step that may fail unremarked
	hint     string
	args     []string
	signedIn bool // the registries' logins are added to its requests
}

// policy lets a step write the package's files and a throwaway home, and read its tools.
func (j *job) policy(s step) (sandbox.Policy, error) {
	home, homeLinks, err := sandbox.Trace(j.Dirs.Home)
	if err != nil {
		return sandbox.Policy{}, err
	}
	path := strings.Join(slices.Concat(j.pkg.Runtime.Path, []string{"/usr/local/bin", "/usr/bin", "/bin"}), ":")
	basics := []string{"HOME=" + home, "PATH=" + path, "LANG=C.UTF-8", "NO_COLOR=1"}
	p := sandbox.Policy{
		Program:     s.args[0],
		Args:        s.args,
		Dir:         j.files,
		Env:         slices.Concat(basics, downloadSwitches(j.Variables), j.env),
		User:        "user",
		Home:        home,
		PrivateHome: filepath.Join(j.pkg.Dir, homeName),
		Grants:      []sandbox.Grant{{Path: j.pkg.Dir, Access: sandbox.Read}, {Path: j.files, Access: sandbox.Write}},
		Links:       homeLinks,
	}
	for _, need := range slices.Concat(j.pkg.Runtime.Needs, j.needs) {
		real, links, err := sandbox.Trace(need.Path)
		if err != nil {
			return p, hint.Errorf("cannot find %s: %w", need.Why, err).Hint("install it again")
		}
		p.Grants = append(p.Grants, sandbox.Grant{Path: real, Access: sandbox.Read})
		p.Links = append(p.Links, links...)
	}
	for _, path := range j.hidden {
		if real, _, err := sandbox.Trace(path); err == nil {
			p.Grants = append(p.Grants, sandbox.Grant{Path: real, Access: sandbox.Hidden})
		}
	}
	p.Network, err = j.settings.rules(j.Network, s.signedIn)
	return p, err
}

// announce names a step. A peek's steps go unnamed, as an install with the same ones often follows it.
func (j *job) announce(doing string) {
	if doing != "" && !j.peek {
		j.Progress(doing)
	}
}

// run returns the step's standard output.
func (j *job) run(s step) ([]byte, error) {
	j.announce(s.doing)
	j.recallListed()
	policy, err := j.policy(s)
	if err != nil {
		return nil, err
	}
	p, err := sandbox.Start(policy, j.Dirs.Scratch(), j.Denied)
	if err != nil {
		return nil, err
	}
	defer time.AfterFunc(stepTimeout, p.Kill).Stop()
	_ = p.Stdin.Close()
	var stdout, stderr []byte
	var reading sync.WaitGroup
	reading.Go(func() { stdout = tail(p.Stdout, maxFile) })
	reading.Go(func() { stderr = tail(p.Stderr, maxOutput) })
	status := p.Wait()
	reading.Wait()
	if status == 0 {
		return stdout, j.keepListed()
	}
	if s.doing != "" {
		for line := range strings.Lines(string(stderr)) {
			j.Progress("    " + strings.TrimRight(line, "\r\n"))
		}
	}
	failure := &stepFailure{subject: j.request.subject(), doing: s.doing, status: status, output: string(stderr)}
	return nil, hint.For(failure).Hint("%s", cmp.Or(s.hint, "its last output is above"))
}

// A stepFailure is a step that ran and did not succeed.
type stepFailure struct {
	subject, doing string
	status         int
	output         string // its last, which is hostile text
}

func (f *stepFailure) Error() string {
	return fmt.Sprintf("cannot install %q: %s failed with status %d", f.subject, f.doing, f.status)
}

// tail reads a pipe to its end, closes it, and returns at most the last limit bytes.
func tail(pipe io.ReadCloser, limit int) (kept []byte) {
	defer pipe.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := pipe.Read(buffer)
		kept = append(kept, buffer[:n]...)
		kept = kept[max(0, len(kept)-limit):]
		if err != nil {
			return kept
		}
	}
}
